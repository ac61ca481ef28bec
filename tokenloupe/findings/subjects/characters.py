"""Characters that the reader cannot see, that the model never sees, or that take several code points or tokens."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
import regex

from tokenloupe.core.arrays import span_array
from tokenloupe.core.characters import INVISIBLE, can_spell, spelling_positions, to_nfc
from tokenloupe.core.errors import Edit, Fix
from tokenloupe.core.limits import MAX_TEXT_CHARACTERS
from tokenloupe.core.pieces import piece_of
from tokenloupe.core.rows import Region, Segment, Span
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import character_name, count, differing_parts, listing, quoted
from tokenloupe.encoding.result import Encoded
from tokenloupe.encoding.texts import plain_ids
from tokenloupe.explaining.losses import Losses
from tokenloupe.explaining.stages import normalize_characters
from tokenloupe.findings.finding import MAX_PLACES, Badge, Finding, Place, Rule
from tokenloupe.findings.places import characters_among, place, some, source_of, tokens_among, where

# Vowel signs, as in Thai or Hindi, are marks too, but a word without them is another word.
_SPACE_OR_ACCENT = regex.compile(r"[\p{Zs}\t\n\r]|(?=\p{Mn})[\u0300-\u06ff\u1ab0-\u1aff\u1dc0-\u1dff\ufe20-\ufe2f]")
_MAX_BADGES = 8
_CONTEXT = 10
_LONE_MARKS = ("▁", "Ġ")
_MAY_CHANGE_IN_NFC = regex.compile(r"[\P{NFC_QC=Y}\P{ccc=0}]")
_WORD_END = re.compile("[ \n]")
_MAX_RETRIED_CHARACTERS = 1_000
_LONG_WORD = 1_000
_MAX_TRIED = 200


def invisible_characters(tokenizer: LoadedTokenizer, encoded: Encoded) -> Finding | None:
    losses = tokenizer.derived(Losses)
    counts, places = _collect(encoded, lambda segment: _invisible_positions(losses, segment))
    if not counts:
        return None
    edits = tuple(Edit("replace", character, _stand_in(character)) for character in counts)
    is_harmless = not _changes_ids(tokenizer, encoded, places, counts)
    if is_harmless and any(map(losses.lost_in, counts)):
        is_harmless = False
        detail = (
            "This tokenizer deletes such characters, so the model reads the text on both sides as joined. "
            f"Look {where(encoded, places)}, and remove what is not meant."
        )
    elif is_harmless:
        subject = "That changes" if counts.total() <= MAX_PLACES else f"The first {MAX_PLACES} change"
        detail = f"{subject} no ID under this tokenizer, though it would under others. Look {where(encoded, places)}."
    else:
        detail = (
            f"Text that looks the same gets other IDs. Look {where(encoded, places)}, and remove what is not meant."
        )
    label = (
        "Use plain spaces" if all(edit.new for edit in edits) else "Remove it" if counts.total() == 1 else "Remove them"
    )
    return Finding(
        "invisible-characters",
        f"The input has {count(counts.total(), 'invisible character')}.",
        detail,
        places,
        (Fix(label, {}, edits),),
        _badges(counts, lambda character: "deleted" if losses.lost_in(character) else ""),
        severity="note" if is_harmless else "warning",
    )


def accents_stripped(tokenizer: LoadedTokenizer, encoded: Encoded) -> Finding | None:
    losses = tokenizer.derived(Losses)
    places = some(
        place(segment, at, at + 1)
        for segment in encoded.texts
        for at in characters_among(segment, filter(losses.loses_accent, segment.inventory.unusual_characters))
    )
    if not places:
        return None
    first = places[0]
    text = encoded.segment(first.sample, first.sequence_id).text
    letter = (
        text[max(first.start - 1, 0) : first.end] if unicodedata.combining(text[first.start]) else text[first.start]
    )
    return Finding(
        "accents-stripped",
        f"The normalizer strips accents: {quoted(letter)} becomes {quoted(losses.normalize(letter))}.",
        f"The model was trained that way, {where(encoded, places)} as anywhere. Words that differ only by an accent "
        "look the same to it, and decoding does not bring the accent back.",
        places,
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
    """Count the characters that stand at these positions, and return the first few positions as places."""
    counts: Counter[str] = Counter()
    places: list[Place] = []
    for segment in encoded.texts:
        if positions := positions_in(segment):
            counts.update(segment.text[at] for at in positions)
            places += some(place(segment, at, at + 1) for at in positions)
    return counts, some(places)


def _invisible_positions(losses: Losses, segment: Segment) -> list[int]:
    """Find the invisible characters. A control character that is deleted is left to the rule on deleted ones."""
    found = INVISIBLE.findall("".join(segment.inventory.unusual_characters))
    invisible = [one for one in found if unicodedata.category(one) not in ("Cc", "Co") or not losses.lost_in(one)]
    spelling = spelling_positions(segment.text) if any(map(can_spell, invisible)) else ()
    return [at for at in characters_among(segment, invisible) if at not in spelling]


def _stand_in(character: str) -> str:
    """Return what an invisible character looks like: a space, a line break, or nothing."""
    if unicodedata.category(character) == "Zs":
        return " "
    return "\n" if character in "\x0b\x0c\x85\u2028\u2029" else ""


def _changes_ids(tokenizer: LoadedTokenizer, encoded: Encoded, places: Sequence[Place], found: Iterable[str]) -> bool:
    """Try the text around each place with and without its invisible characters."""
    around = (replace(at, start=max(at.start - _CONTEXT, 0), end=at.end + _CONTEXT) for at in places)
    text = " ".join(dict.fromkeys(source_of(encoded, at) for at in around))
    cleaned = text.translate({ord(character): _stand_in(character) for character in found})
    return plain_ids(tokenizer, text) != plain_ids(tokenizer, cleaned)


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
        positions = list(characters_among(segment, (one for one in lost if not _SPACE_OR_ACCENT.match(one))))
    if not positions:
        return []
    left_out = {*_spared_by_added_tokens(tokenizer, segment), *_invisible_positions(losses, segment)}
    return [at for at in positions if at not in left_out]


def _spared_by_added_tokens(tokenizer: LoadedTokenizer, segment: Segment) -> set[int]:
    """Find the characters inside added tokens. Those are cut out before normalizing, so they lose nothing."""
    spared: set[int] = set()
    for _, index in tokens_among([segment], tokenizer.added_tokens):
        if segment.spans and segment.input_ids[index] != tokenizer.unknown_id:
            spared.update(at for at in range(*segment.spans[index]) if segment.text[at] in segment.tokens[index])
    return spared


def _badges(counts: Counter[str], note: Callable[[str], str]) -> tuple[Badge, ...]:
    badges = [
        Badge(character_name(character) + (f" ×{times:,}" if times > 1 else ""), note(character))
        for character, times in islice(counts.items(), _MAX_BADGES)
    ]
    if len(counts) > _MAX_BADGES:
        badges.append(Badge(f"and {len(counts) - _MAX_BADGES:,} more"))
    return tuple(badges)


def not_nfc(tokenizer: LoadedTokenizer, encoded: Encoded) -> Finding | None:
    for segment in encoded.texts:
        regions = () if encoded.settings.is_split_into_words else encoded.regions
        words = list(islice(_words_outside_nfc(segment, regions), _MAX_TRIED))
        if not words:
            continue
        texts = [segment.text[start:end] for start, end in words]
        ids, composed = _ids_around_nfc(tokenizer, encoded, segment, texts)
        if ids == composed:
            continue
        places = some(place(segment, *word) for word in words)
        letter = next((one for one in regex.findall(r"\X", texts[0][:_LONG_WORD]) if to_nfc(one) != one), texts[0])
        before, after = differing_parts(ids, composed)
        return Finding(
            "not-nfc",
            "The same text in NFC form gets other IDs.",
            f"In {quoted(texts[0])}, {where(encoded, places)}, {quoted(letter)} is written {_points(letter)}; NFC "
            f"writes it {_points(to_nfc(letter))}. The IDs are {before} now and {after} after NFC. "
            "Apply unicodedata.normalize('NFC', text) first.",
            places,
            (Fix("Apply NFC", {}, (Edit("compose"),)),),
        )
    return None


def _words_outside_nfc(segment: Segment, regions: Sequence[Region]) -> Iterator[Span]:
    """Yield each word that NFC would change. A word ends with its message, even if no space follows."""
    text, end = segment.text, 0
    suspects = _MAY_CHANGE_IN_NFC.findall("".join(segment.inventory.unusual_characters))
    if not suspects or unicodedata.is_normalized("NFC", text):
        return
    for at in characters_among(segment, suspects):
        if at >= end:
            start = max(end, text.rfind(" ", end, at) + 1, text.rfind("\n", end, at) + 1)
            following = _WORD_END.search(text, at)
            end = following.start() if following else len(text)
            for region in regions:
                if region.start < at < region.end:
                    start, end = max(start, region.start), min(end, region.end)
            if not unicodedata.is_normalized("NFC", text[start:end]):
                yield start, end


def _ids_around_nfc(
    tokenizer: LoadedTokenizer, encoded: Encoded, segment: Segment, affected: Sequence[str]
) -> tuple[list[int], list[int]]:
    """Return the IDs before and after NFC. For a long text or a conversation, only the affected words count."""
    split, source, ids = encoded.settings.split_special_tokens, segment.source, list(segment.input_ids)
    if len(segment.text) > _MAX_RETRIED_CHARACTERS or encoded.chat:
        # NFC can make a text three times as long, and it has to stay within the limit.
        source = " " + " ".join(dict.fromkeys(affected))[: MAX_TEXT_CHARACTERS // 4]
        ids = plain_ids(tokenizer, source, split)
    return ids, plain_ids(tokenizer, to_nfc(source) if isinstance(source, str) else tuple(map(to_nfc, source)), split)


def _points(text: str) -> str:
    return " ".join(f"U+{ord(character):04X}" for character in text[:8])


def split_character(tokenizer: LoadedTokenizer, encoded: Encoded) -> Finding | None:
    places = some(
        _split_places(encoded) if encoded.segments[0].spans is not None else _search_split(tokenizer, encoded)
    )
    if not places:
        return None
    characters = list(dict.fromkeys(source_of(encoded, at) for at in places))
    is_in_bytes = any(piece_of(tokenizer, token_id).is_fragment for token_id in plain_ids(tokenizer, characters[0]))
    cause = "The vocabulary spells it in UTF-8 bytes" if is_in_bytes else "The normalizer takes it apart"
    named = listing([quoted(character) for character in characters], 4)
    return Finding(
        "split-character",
        f"{named} {'is' if len(characters) == 1 else 'are each'} split across several tokens.",
        f"{cause}, {where(encoded, places)}. Such tokens share their offsets and mean little alone: "
        "decode them together, and do not cut between them.",
        places,
    )


def _split_places(encoded: Encoded) -> Iterator[Place]:
    """Yield each character that two tokens share, which shows in their overlapping offsets."""
    for segment in encoded.texts:
        if not segment.spans or segment.text.isascii():
            continue
        starts, ends = span_array(segment.spans).T
        reported = None
        for index in np.flatnonzero((starts[1:] < ends[:-1]) & (starts[1:] < ends[1:])).tolist():
            if segment.tokens[index] not in _LONE_MARKS and (end := int(ends[index])) != reported:
                reported = end
                yield place(segment, end - 1, end)


def _search_split(tokenizer: LoadedTokenizer, encoded: Encoded) -> Iterator[Place]:
    """Find split characters by encoding them one by one, for a tokenizer that gives no offsets."""
    candidates = (
        (segment, character)
        for segment in encoded.texts
        for character in dict.fromkeys(segment.text)
        if not character.isascii()
    )
    for segment, character in islice(candidates, _MAX_TRIED):
        if any(piece_of(tokenizer, token_id).is_fragment for token_id in plain_ids(tokenizer, character)):
            start = segment.text.index(character)
            yield place(segment, start, start + 1)


RULES = {
    "invisible-characters": Rule("warning", "Invisible characters", on_text=invisible_characters),
    "accents-stripped": Rule("note", "Accents were stripped", on_text=accents_stripped),
    "deleted-characters": Rule("warning", "Characters were deleted", on_text=deleted_characters),
    "not-nfc": Rule("warning", "NFC gives other IDs", on_text=not_nfc),
    "split-character": Rule("note", "A character spans several tokens", on_text=split_character),
}
