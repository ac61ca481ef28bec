"""Characters that are not what they seem, or that do not survive whole."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import islice, pairwise
from typing import TYPE_CHECKING

import regex

from tokenloupe.encoding.result import Encoded, Segment
from tokenloupe.explaining.findings.finding import Badge, Finding, Place
from tokenloupe.explaining.findings.places import place, some, source_of, where
from tokenloupe.explaining.stages import normalize_characters, plain_ids
from tokenloupe.wording import character_name, count, listing, quoted

if TYPE_CHECKING:
    from tokenloupe.tokenizer import Tokenizer

_INVISIBLE = regex.compile(r"[[\p{Cc}\p{Z}\p{Default_Ignorable_Code_Point}\u2800\ufff9-\ufffb]--[ \t\n\r]]", regex.V1)
# Joiners, selectors and tags are how an emoji is spelt, and can be seen in its shape.
_EMOJI = regex.compile(
    r"\p{Extended_Pictographic}(?:[\ufe0e\ufe0f\p{Emoji_Modifier}]|\u200d\p{Extended_Pictographic})+"
    r"|\U0001f3f4[\U000e0020-\U000e007e]{4,6}\U000e007f|[0-9#*]\ufe0f\u20e3"
)
# Vowel signs, as in Thai or Hindi, are marks too, but a word without them is another word.
_SPACE_OR_ACCENT = regex.compile(r"[\p{Zs}\t\n\r]|(?=\p{Mn})[\u0300-\u06ff\u1ab0-\u1aff\u1dc0-\u1dff\ufe20-\ufe2f]")
_LONE_MARKS = ("▁", "Ġ")
_MOST_BADGES = 8
_LONGEST_RETRIED = 20_000


def invisible_characters(tokenizer: Tokenizer, encoded: Encoded) -> Finding | None:
    found = [at for segment in encoded.segments for at in _invisible_places(segment)]
    if not found:
        return None
    is_deleted = tokenizer.derived(_deletion_test)
    return Finding(
        "invisible-characters",
        f"The input has {count(len(found), 'invisible character')}.",
        f"Text that looks the same can get other IDs. Look {where(encoded, found)}, and remove what is not meant.",
        some(found),
        badges=_badges(encoded, found, lambda character: "deleted" * is_deleted(character)),
    )


def deleted_characters(tokenizer: Tokenizer, encoded: Encoded) -> Finding | None:
    if not tokenizer.stage_config("normalizer"):
        return None
    found = [at for segment in encoded.segments for at in _deleted_places(tokenizer, segment)]
    if not found:
        return None
    return Finding(
        "deleted-characters",
        f"The normalizer deleted {count(len(found), 'character')}.",
        f"The model sees nothing of what stood {where(encoded, found).removeprefix('first ')}. If that matters, "
        "replace it beforehand, or use a byte-level tokenizer.",
        some(found),
        badges=_badges(encoded, found, lambda _: "deleted"),
    )


def not_nfc(tokenizer: Tokenizer, encoded: Encoded) -> Finding | None:
    split = encoded.settings.split_special_tokens
    for segment in encoded.segments:
        if unicodedata.is_normalized("NFC", segment.text):
            continue
        words = [word for word in re.finditer("[^ \n]+", segment.text) if not unicodedata.is_normalized("NFC", word[0])]
        source, ids = segment.source, segment.input_ids
        if len(segment.text) > _LONGEST_RETRIED:  # Only the affected words can differ.
            source = " " + " ".join(dict.fromkeys(word[0] for word in words))[: len(segment.text) // 3]
            ids = plain_ids(tokenizer, source, split)
        composed = plain_ids(tokenizer, _nfc(source) if isinstance(source, str) else tuple(map(_nfc, source)), split)
        if composed == list(ids):
            continue
        places = some(place(segment, *word.span()) for word in words)
        letter = next((one for one in regex.findall(r"\X", words[0][0]) if _nfc(one) != one), words[0][0])
        before, after = differing_parts(ids, composed)
        return Finding(
            "not-nfc",
            "The same text in NFC form gets other IDs.",
            f"In {quoted(words[0][0])}, {where(encoded, places)}, {quoted(letter)} is written {_points(letter)}; NFC "
            f"writes it {_points(_nfc(letter))}. The IDs are {before} now and {after} after NFC. "
            "Apply unicodedata.normalize('NFC', text) first.",
            places,
        )
    return None


def split_character(tokenizer: Tokenizer, encoded: Encoded) -> Finding | None:
    found = {
        (segment.sample, segment.sequence_id, before[1] - 1): None
        for segment in encoded.segments
        if segment.spans and not segment.text.isascii()
        for index, (before, after) in enumerate(pairwise(segment.spans))
        if after[0] < before[1] and segment.tokens[index] not in _LONE_MARKS and after[0] < after[1]
    }
    if not found:
        return None
    places = some(Place(sample, sequence_id, at, at + 1) for sample, sequence_id, at in found)
    named = listing(list(dict.fromkeys(quoted(source_of(encoded, at)) for at in places)), 4)
    spells_bytes = tokenizer.is_byte_level or any(
        step["type"] == "ByteFallback" for step in tokenizer.stage_config("decoder")
    )
    cause = "The vocabulary spells it in UTF-8 bytes" if spells_bytes else "The normalizer takes it apart"
    return Finding(
        "split-character",
        f"{named} {'is' if len(found) == 1 else 'are each'} split across several tokens.",
        f"{cause}, {where(encoded, places)}. Such tokens share their offsets and mean little alone: "
        "decode them together, and do not cut between them.",
        places,
    )


def differing_parts(first: Sequence[int], second: Sequence[int], most: int = 12) -> tuple[str, str]:
    """Two ID lists for a message: whole if they are short, or else from just before they part."""
    same = next((index for index, (a, b) in enumerate(zip(first, second, strict=False)) if a != b), len(first) - 1)
    start = 0 if max(len(first), len(second)) <= most else max(min(same, len(second)) - 2, 0)

    def show(ids: Sequence[int]) -> str:
        parts = (
            ["…"] * bool(start) + [str(one) for one in ids[start : start + most]] + ["…"] * (len(ids) > start + most)
        )
        return f"[{', '.join(parts)}]"

    return show(first), show(second)


def _invisible_places(segment: Segment) -> Iterator[Place]:
    if suspects := "".join(filter(_INVISIBLE.match, segment.unusual_characters)):
        in_emoji = {at for emoji in _EMOJI.finditer(segment.text) for at in range(*emoji.span())}
        yield from (at for at in _places_of(segment, suspects) if at.start not in in_emoji)


def _deleted_places(tokenizer: Tokenizer, segment: Segment) -> Iterator[Place]:
    steps = tokenizer.stage_config("normalizer")
    # A pattern can delete any character, in some surroundings only, so there the real alignment has to tell.
    if any(step["type"] == "Replace" and not step["content"] for step in steps):
        results = enumerate(normalize_characters(tokenizer, segment.text))
        gone = (at for at, result in results if not result and not _SPACE_OR_ACCENT.match(segment.text[at]))
        return (place(segment, at, at + 1) for at in gone)
    is_deleted = tokenizer.derived(_deletion_test)
    deleted = [one for one in segment.unusual_characters if is_deleted(one) and not _SPACE_OR_ACCENT.match(one)]
    return _places_of(segment, "".join(deleted))


def _deletion_test(tokenizer: Tokenizer) -> Callable[[str], bool]:
    normalizer = tokenizer.backend.normalizer if tokenizer.has_backend else None

    @lru_cache(maxsize=20_000)
    def is_deleted(character: str) -> bool:
        return bool(normalizer and normalizer.normalize_str(f"0{character}0") == normalizer.normalize_str("00"))

    return is_deleted


def _places_of(segment: Segment, characters: str) -> Iterator[Place]:
    if characters:
        yield from (place(segment, *one.span()) for one in re.finditer(f"[{re.escape(characters)}]", segment.text))


def _badges(encoded: Encoded, places: Sequence[Place], note: Callable[[str], str]) -> tuple[Badge, ...]:
    counts = Counter(source_of(encoded, at) for at in places)
    badges = [
        Badge(character_name(character) + (f" ×{times:,}" if times > 1 else ""), note(character))
        for character, times in islice(counts.items(), _MOST_BADGES)
    ]
    return (*badges, *[Badge(f"and {len(counts) - _MOST_BADGES:,} more")] * (len(counts) > _MOST_BADGES))


def _nfc(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _points(text: str) -> str:
    return " ".join(f"U+{ord(character):04X}" for character in text[:8])
