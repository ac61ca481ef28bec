"""Make vocabulary entries readable: `Ġwas` is "␣was", and `ĠðŁ` is a space and two bytes of a character."""

import re
import unicodedata
from typing import NamedTuple

import regex

from tokenloupe.core.tokenizer import LoadedTokenizer

# Byte-level BPE writes printable Latin-1 bytes as themselves, and the other 68 as U+0100 onwards.
_PRINTABLE_BYTES = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_OTHER_BYTES = [byte for byte in range(256) if byte not in _PRINTABLE_BYTES]
BYTE_OF_SYMBOL = {chr(byte): byte for byte in _PRINTABLE_BYTES} | {
    chr(0x100 + index): byte for index, byte in enumerate(_OTHER_BYTES)
}
_SYMBOL_OF_BYTE = {byte: symbol for symbol, byte in BYTE_OF_SYMBOL.items()}
_FALLBACK_BYTE = re.compile("<0x([0-9A-F]{2})>")
_WHITE_SPACE_SIGNS = {" ": "␣", "\n": "↵", "\t": "⇥", "\r": "␍"}
_UNSEEN = regex.compile(r"[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}]")


class Piece(NamedTuple):
    marker: str
    """The tokenizer's own mark for a continuation or a word's start, such as ## or ▁."""
    label: str
    is_fragment: bool
    """Whether it holds only some bytes of a character. The label has them in hexadecimal."""


def piece_of(tokenizer: LoadedTokenizer, token_id: int) -> Piece:
    """Return the readable form of the token with this ID. It is cached for each tokenizer."""
    known = tokenizer.derived(_known_pieces)
    if token_id not in known:
        known[token_id] = read_piece(tokenizer, tokenizer.id_to_token(token_id), token_id)
    return known[token_id]


def _known_pieces(tokenizer: LoadedTokenizer) -> dict[int, Piece]:
    return {}


def read_piece(tokenizer: LoadedTokenizer, token: str, token_id: int | None = None) -> Piece:
    """Make an entry readable: take off its marker, turn its bytes into characters, and show invisible ones as signs."""
    if token_id in tokenizer.added_tokens or (token_id is not None and not tokenizer.has_id(token_id)):
        return Piece("", show_characters(token), False)
    if (raw := token_bytes(tokenizer, token)) is not None:
        text = raw.decode(errors="surrogateescape")
        parts = re.split("([\udc80-\udcff])", text)
        shown = [
            f"{ord(part) - 0xDC00:02X}" if index % 2 else show_characters(part) for index, part in enumerate(parts)
        ]
        return Piece("", " ".join(filter(None, shown)), len(parts) > 1)
    prefix = tokenizer.continuation_prefix
    if prefix and token.startswith(prefix) and token != prefix:
        return Piece(prefix, show_characters(token.removeprefix(prefix)), False)
    return Piece("▁" if token.startswith("▁") else "", show_characters(token.removeprefix("▁")), False)


def token_bytes(tokenizer: LoadedTokenizer, token: str) -> bytes | None:
    """Return the bytes that an entry stands for, or None if the entry is ordinary text."""
    if tokenizer.is_byte_level and all(symbol in BYTE_OF_SYMBOL for symbol in token):
        return bytes(BYTE_OF_SYMBOL[symbol] for symbol in token)
    if fallback := _FALLBACK_BYTE.fullmatch(token):
        return bytes.fromhex(fallback[1])
    if tokenizer.class_name in ("ByT5Tokenizer", "PerceiverTokenizer") and len(token) == 1:
        return token.encode("latin-1", errors="replace")
    return None


def spell_bytes(raw: bytes) -> str:
    """Write bytes as a byte-level vocabulary does.

    >>> spell_bytes(b" was")
    'Ġwas'
    """
    return raw.decode("latin-1").translate(_SYMBOL_OF_BYTE)


def show_characters(text: str) -> str:
    """Replace white space and invisible characters with visible signs, such as ␣ for a space."""
    if text.isascii() and text.isprintable() and " " not in text:  # This is true of most pieces, and quick to tell.
        return text
    shown: str = _UNSEEN.sub(lambda match: _WHITE_SPACE_SIGNS.get(match[0]) or f"⟨{ord(match[0]):04X}⟩", text)
    return "◌" + shown if shown and unicodedata.category(shown[0]).startswith("M") else shown


def show_running_text(text: str) -> str:
    """Do what `show_characters` does, but keep the spaces and line breaks, so that a long text stays readable."""
    return " ".join(map(show_characters, text.split(" "))).replace("↵", "↵\n")
