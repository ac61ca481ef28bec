"""Characters that the reader cannot see, and characters that the model never sees."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import islice

import regex

from tokenloupe.core.rows import Segment
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import character_name, count
from tokenloupe.encoding.result import Encoded
from tokenloupe.explaining.losses import Losses
from tokenloupe.explaining.stages import normalize_characters
from tokenloupe.findings.finding import Badge, Finding, Place
from tokenloupe.findings.places import place, some, tokens_among, where

_INVISIBLE = regex.compile(r"[[\p{Cc}\p{Z}\p{Default_Ignorable_Code_Point}\u2800\ufff9-\ufffb]--[ \t\n\r]]", regex.V1)
# Joiners, selectors and tags are how an emoji is spelt, and can be seen in its shape.
_EMOJI = regex.compile(
    r"\p{Extended_Pictographic}(?:[\ufe0e\ufe0f\p{Emoji_Modifier}]|\u200d\p{Extended_Pictographic})+"
    r"|\U0001f3f4[\U000e0020-\U000e007e]{4,6}\U000e007f|[0-9#*]\ufe0f\u20e3"
)
# Vowel signs, as in Thai or Hindi, are marks too, but a word without them is another word.
_SPACE_OR_ACCENT = regex.compile(r"[\p{Zs}\t\n\r]|(?=\p{Mn})[\u0300-\u06ff\u1ab0-\u1aff\u1dc0-\u1dff\ufe20-\ufe2f]")
_MOST_BADGES = 8


def invisible_characters(tokenizer: LoadedTokenizer, encoded: Encoded) -> Finding | None:
    counts, places = _collect(encoded, _invisible_positions)
    if not counts:
        return None
    losses = tokenizer.derived(Losses)
    return Finding(
        "invisible-characters",
        f"The input has {count(counts.total(), 'invisible character')}.",
        f"Text that looks the same can get other IDs. Look {where(encoded, places)}, and remove what is not meant.",
        places,
        badges=_badges(counts, lambda character: "deleted" if losses.lost_in(character) else ""),
    )


def deleted_characters(tokenizer: LoadedTokenizer, encoded: Encoded) -> Finding | None:
    losses = tokenizer.derived(Losses)
    if not losses.is_possible:
        return None
    counts, places = _collect(encoded, lambda segment: _deleted_positions(tokenizer, encoded, segment))
    if not counts:
        return None
    deleted = count(counts.total(), "character")
    if any(losses.lost_in(character) == "model" for character in counts):
        headline = f"The tokenizer deleted {deleted}."
        advice = "Its BPE model has no unknown token, so it skips what the vocabulary cannot spell. Replace it first."
    else:
        headline = f"The normalizer deleted {deleted}."
        advice = "If that matters, replace it beforehand, or use a byte-level tokenizer."
    return Finding(
        "deleted-characters",
        headline,
        f"The model sees nothing of what stood {where(encoded, places[:1])}. {advice}",
        places,
        badges=_badges(counts, lambda _: "deleted"),
    )


def _collect(encoded: Encoded, positions_in: Callable[[Segment], list[int]]) -> tuple[Counter[str], tuple[Place, ...]]:
    """How often each character stands at these positions, and the first few as places."""
    counts: Counter[str] = Counter()
    places: list[Place] = []
    for segment in encoded.segments:
        if positions := positions_in(segment):
            counts.update(segment.text[at] for at in positions)
            places += some(place(segment, at, at + 1) for at in positions)
    return counts, some(places)


def _invisible_positions(segment: Segment) -> list[int]:
    positions = _positions_of(segment, filter(_INVISIBLE.match, segment.inventory.unusual_characters))
    if not positions:
        return []
    in_emoji = {at for emoji in _EMOJI.finditer(segment.text) for at in range(*emoji.span())}
    return [at for at in positions if at not in in_emoji]


def _deleted_positions(tokenizer: LoadedTokenizer, encoded: Encoded, segment: Segment) -> list[int]:
    losses = tokenizer.derived(Losses)
    if losses.depends_on_context:
        results = normalize_characters(tokenizer, segment.text, encoded.settings.split_special_tokens)
        positions = [
            at
            for at, (character, result) in enumerate(zip(segment.text, results, strict=True))
            if (not result or losses.lost_in(character) == "model") and not _SPACE_OR_ACCENT.match(character)
        ]
    else:
        lost = [*losses.printable_ascii, *filter(losses.lost_in, segment.inventory.unusual_characters)]
        positions = _positions_of(segment, (character for character in lost if not _SPACE_OR_ACCENT.match(character)))
    if not positions:
        return []
    spared = _spared_by_added_tokens(tokenizer, segment)
    return [at for at in positions if at not in spared]


def _spared_by_added_tokens(tokenizer: LoadedTokenizer, segment: Segment) -> set[int]:
    """Added tokens are cut out whole, so a character that one of them holds is not lost."""
    spared: set[int] = set()
    for _, index in tokens_among([segment], tokenizer.added_tokens):
        if segment.spans and segment.input_ids[index] != tokenizer.unknown_id:
            spared.update(at for at in range(*segment.spans[index]) if segment.text[at] in segment.tokens[index])
    return spared


def _positions_of(segment: Segment, characters: Iterable[str]) -> list[int]:
    wanted = re.escape("".join(characters))
    return [match.start() for match in re.finditer(f"[{wanted}]", segment.text)] if wanted else []


def _badges(counts: Counter[str], note: Callable[[str], str]) -> tuple[Badge, ...]:
    badges = [
        Badge(character_name(character) + (f" ×{times:,}" if times > 1 else ""), note(character))
        for character, times in islice(counts.items(), _MOST_BADGES)
    ]
    if len(counts) > _MOST_BADGES:
        badges.append(Badge(f"and {len(counts) - _MOST_BADGES:,} more"))
    return tuple(badges)
