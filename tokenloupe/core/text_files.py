"""Turn a file's bytes into text. chardet detects the encoding, and we quote a line so that people can check a guess."""

import codecs
import io
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from importlib import import_module
from itertools import filterfalse, islice
from typing import BinaryIO

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.inputs import check_text
from tokenloupe.core.messages import Option
from tokenloupe.core.optional import MissingLibraryError, is_installed
from tokenloupe.core.wording import quoted

# The sample is small, since one damaged byte in it makes chardet rule out UTF-8 for the whole file.
_BLOCK_BYTES = 256
_SAMPLE_BLOCKS = 8
USUAL_ENCODINGS = (
    *("utf-8", "utf-16", "cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp1258"),
    *("cp874", "mac_roman", "shift_jis", "gb18030", "big5", "euc_kr"),
)
_CONTINUATIONS = bytes(range(0x80, 0xC0))
_CONTEXT_BYTES = 40
_SCAN_BYTES = 1 << 20


@dataclass(frozen=True)
class Guess:
    """An encoding other than Unicode that chardet chose, with the first line that would read differently in another."""

    encoding: str
    line: int
    excerpt: bytes
    """The part of that line around the first byte that depends on the encoding."""

    def read_as(self, encoding: str) -> str:
        # An incremental decoder leaves out a character that the end of the excerpt has cut in two.
        return codecs.getincrementaldecoder(encoding)("replace").decode(self.excerpt)

    def readings(self) -> dict[str, str]:
        """Decode the line with the guessed encoding, and with each other common encoding that can read it."""
        others = {name: self.read_as(name) for name in USUAL_ENCODINGS if name != "utf-16"}
        valid = {name: text for name, text in others.items() if "\ufffd" not in text}
        return {self.encoding: self.read_as(self.encoding)} | valid

    def __str__(self) -> str:
        line = quoted(self.read_as(self.encoding), 3 * _CONTEXT_BYTES)
        return f"Its encoding was guessed to be {self.encoding}. Line {self.line:,} then reads {line}."


def detect_encoding(stream: BinaryIO) -> str:
    """Detect a stream's encoding, and return Python's name for it.

    The sample is the first block and the next few that are not plain ASCII, however far into the stream they are.
    """
    blocks = iter(partial(stream.read, _BLOCK_BYTES), b"")
    sample = b"".join([next(blocks, b""), *islice(filterfalse(bytes.isascii, blocks), _SAMPLE_BLOCKS)])
    if not _has_chardet():
        return _utf8_or_refusal(sample)
    import chardet

    found = chardet.detect(
        sample,
        # chardet accepts a character that is cut in two only at the very end of what it reads.
        max_bytes=len(sample.rstrip(b"\r\n")) or 1,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        compat_names=False,
    )
    # chardet names no encoding for a text that is full of control characters, or starts like an image ("BMI,age").
    return found["encoding"] or "utf-8"


@cache
def _has_chardet() -> bool:
    """Tell whether a recent chardet is installed. A training environment may have none, or an old one."""
    return is_installed("chardet") and hasattr(import_module("chardet"), "EncodingEra")


def _utf8_or_refusal(sample: bytes) -> str:
    # The sample's blocks are cut anywhere, so a character may be broken at each of their edges.
    blocks = (sample[start : start + _BLOCK_BYTES] for start in range(0, len(sample), _BLOCK_BYTES))
    try:
        for number, block in enumerate(blocks):
            codecs.getincrementaldecoder("utf-8")().decode(block.lstrip(_CONTINUATIONS) if number else block)
    except UnicodeError:
        raise MissingLibraryError(
            "This text is not UTF-8, and detecting its encoding needs a library that is not installed.",
            "Name the encoding",
            Option("encoding"),
            ', or run: pip install "chardet~=7.8.0"',
        ) from None
    return "utf-8-sig" if sample.startswith(codecs.BOM_UTF8) else "utf-8"


def find_guess(stream: BinaryIO, encoding: str) -> Guess | None:
    """Find a line by which people can check a detected encoding. Unicode and ASCII are certain, so they give None."""
    if encoding.startswith(("utf", "ascii")):
        return None
    # Latin-1 maps each byte to one character, and the wrapper turns every kind of line end into a line feed.
    text, line, before = io.TextIOWrapper(stream, "latin-1"), 1, ""
    # The ISO 2022 encodings use only ASCII bytes, and switch to another script with an escape character.
    affected = re.compile(r"\x1b" if encoding.startswith("iso2022") else r"[^\x00-\x7f]")
    try:
        while (block := text.read(_SCAN_BYTES)) and not affected.search(block):
            line, before = line + block.count("\n"), block[-_CONTEXT_BYTES:]
        line -= before.count("\n")
        block = before + block + text.read(2 * _CONTEXT_BYTES)
    finally:
        text.detach()
    found = affected.search(block)
    place = found.start() if found else 0
    start = max(block.rfind("\n", 0, place) + 1, place - _CONTEXT_BYTES)
    excerpt = block[start : place + 2 * _CONTEXT_BYTES].partition("\n")[0]
    return Guess(encoding, line + block.count("\n", 0, place), excerpt.encode("latin-1"))


def guess_in(content: bytes) -> Guess | None:
    """Return the guess that `decode_text` makes about these bytes, or None if it does not have to guess."""
    return find_guess(io.BytesIO(content), detect_encoding(io.BytesIO(content)))


def checked_encoding(encoding: str) -> str:
    """Return Python's name for an encoding that the user typed, or refuse a name that is unknown."""
    with suppress(LookupError, ValueError):
        "a".encode(encoding)  # This refuses codecs that are not for text, such as base64.
        name = codecs.lookup(encoding).name
        return "utf-8-sig" if name == "utf-8" else name  # utf-8-sig is UTF-8 that skips a byte-order mark.
    raise TokenloupeError(
        f"There is no encoding named {quoted(encoding)}.", "Try utf-8, utf-16, cp1252, cp1251, shift_jis or gb18030."
    )


def has_utf16_mark(content: bytes) -> bool:
    return content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))


def decode_text(content: bytes, name: str, *, keep_mark: bool = False, encoding: str | None = None) -> str:
    """Decode a file, leaving its line ends as they are. With `keep_mark`, a UTF-8 byte-order mark stays in the text."""
    chosen = checked_encoding(encoding) if encoding else detect_encoding(io.BytesIO(content))
    try:
        return content.decode(chosen.removesuffix("-sig") if keep_mark else chosen)
    except UnicodeError as error:
        cause = f"is not {chosen.removesuffix('-sig').upper()} text at byte {getattr(error, 'start', 0):,}"
        if encoding:
            raise TokenloupeError(f"{quoted(name, 80)} {cause}.", "Choose another encoding.") from None
        if has_utf16_mark(content):
            cause = "is UTF-16 text that is damaged or cut off"
        else:
            other = "damaged UTF-16" if b"\0" in content[:_BLOCK_BYTES] else "damaged"
            cause += f": it is cut off, {other} or another kind of file"
        raise TokenloupeError(f"{quoted(name, 80)} {cause}.", "Copy it again, or save it as UTF-8.") from None


def read_text_file(content: bytes, name: str, encoding: str | None = None) -> str:
    """Read a file as one text for a tokenizer. Nothing in it is changed, and a text that is too long is refused."""
    text = decode_text(content, name, keep_mark=True, encoding=encoding)
    check_text(text, quoted(name, 80))
    return text
