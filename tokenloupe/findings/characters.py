"""Characters that are written in several code points, or spelt in several tokens."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

import regex
import tokenizers

from tokenloupe.core.pieces import piece_reader
from tokenloupe.core.rows import Segment
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import differing_parts, listing, quoted
from tokenloupe.encoding.result import Encoded
from tokenloupe.encoding.texts import plain_ids
from tokenloupe.findings.finding import Finding, Place
from tokenloupe.findings.places import place, some, source_of, where

_LONE_MARKS = ("▁", "Ġ")
_LONGEST_RETRIED = 20_000
_LONG_WORD = 1_000
_MOST_TRIED = 200


def not_nfc(tokenizer: LoadedTokenizer, encoded: Encoded) -> Finding | None:
    for segment in encoded.segments:
        if unicodedata.is_normalized("NFC", segment.text):
            continue
        words = [word for word in re.finditer("[^ \n]+", segment.text) if not unicodedata.is_normalized("NFC", word[0])]
        ids, composed = _ids_around_nfc(tokenizer, encoded, segment, [word[0] for word in words])
        if ids == composed:
            continue
        places = some(place(segment, *word.span()) for word in words)
        word = words[0][0]
        letter = next((one for one in regex.findall(r"\X", word[:_LONG_WORD]) if _nfc(one) != one), word)
        before, after = differing_parts(ids, composed)
        return Finding(
            "not-nfc",
            "The same text in NFC form gets other IDs.",
            f"In {quoted(word)}, {where(encoded, places)}, {quoted(letter)} is written {_points(letter)}; NFC "
            f"writes it {_points(_nfc(letter))}. The IDs are {before} now and {after} after NFC. "
            "Apply unicodedata.normalize('NFC', text) first.",
            places,
        )
    return None


def split_character(tokenizer: LoadedTokenizer, encoded: Encoded) -> Finding | None:
    places = some(_split_places(encoded) if tokenizer.has_backend else _search_split(tokenizer, encoded))
    if not places:
        return None
    characters = list(dict.fromkeys(source_of(encoded, at) for at in places))
    read_piece = tokenizer.derived(piece_reader)
    is_in_bytes = any(read_piece(token_id).is_fragment for token_id in plain_ids(tokenizer, characters[0]))
    cause = "The vocabulary spells it in UTF-8 bytes" if is_in_bytes else "The normalizer takes it apart"
    named = listing([quoted(character) for character in characters], 4)
    return Finding(
        "split-character",
        f"{named} {'is' if len(characters) == 1 else 'are each'} split across several tokens.",
        f"{cause}, {where(encoded, places)}. Such tokens share their offsets and mean little alone: "
        "decode them together, and do not cut between them.",
        places,
    )


def _ids_around_nfc(
    tokenizer: LoadedTokenizer, encoded: Encoded, segment: Segment, affected: Sequence[str]
) -> tuple[list[int], list[int]]:
    """The IDs before and after NFC: of the whole text or, if that is long, of its affected words."""
    split, source, ids = encoded.settings.split_special_tokens, segment.source, list(segment.input_ids)
    if len(segment.text) > _LONGEST_RETRIED:
        # NFC can make a text three times as long, and it has to stay within the limit.
        source = " " + " ".join(dict.fromkeys(affected))[: len(segment.text) // 3]
        ids = plain_ids(tokenizer, source, split)
    return ids, plain_ids(tokenizer, _nfc(source) if isinstance(source, str) else tuple(map(_nfc, source)), split)


def _split_places(encoded: Encoded) -> Iterator[Place]:
    """Where a token starts before the one before it has ended."""
    for segment in encoded.segments:
        if not segment.spans or segment.text.isascii():
            continue
        reported = None
        for index, ((_, end), (next_start, next_end)) in enumerate(pairwise(segment.spans)):
            if next_start < end != reported and next_start < next_end and segment.tokens[index] not in _LONE_MARKS:
                reported = end
                yield place(segment, end - 1, end)


def _search_split(tokenizer: LoadedTokenizer, encoded: Encoded) -> Iterator[Place]:
    """Without offsets, try the characters one by one."""
    read_piece = tokenizer.derived(piece_reader)
    candidates = (
        (segment, character)
        for segment in encoded.segments
        for character in dict.fromkeys(segment.text)
        if not character.isascii()
    )
    for segment, character in islice(candidates, _MOST_TRIED):
        if any(read_piece(token_id).is_fragment for token_id in plain_ids(tokenizer, character)):
            start = segment.text.index(character)
            yield place(segment, start, start + 1)


def _nfc(text: str) -> str:
    # Python sorts a run of marks in quadratic time, holding the GIL: minutes for a million.
    if len(text) > _LONG_WORD:
        return str(tokenizers.normalizers.NFC().normalize_str(text))
    return unicodedata.normalize("NFC", text)


def _points(text: str) -> str:
    return " ".join(f"U+{ord(character):04X}" for character in text[:8])
