"""Encode a text, decode it again, and name the stage behind every difference."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

from tokenloupe.core.rows import Segment
from tokenloupe.encoding.result import Encoded
from tokenloupe.explaining.stages import normalize_characters, pre_tokenize

MAX_CHARACTERS = 3_000


class Change(NamedTuple):
    before: str
    after: str
    stage: str | None
    """None where the text came back as it was."""


@dataclass(frozen=True)
class RoundTrip:
    changes: tuple[Change, ...]
    """Their `before`s make up the input, and their `after`s the decoded text."""
    is_shortened: bool

    @property
    def stages(self) -> list[str]:
        return list(dict.fromkeys(change.stage for change in self.changes if change.stage))


def round_trip(result: Encoded, sequence_id: int = 0) -> RoundTrip:
    """Follow one text of the first row, for its first MAX_CHARACTERS."""
    whole = result.segment(0, sequence_id)
    segment = _opening(whole)
    kept = range(len(segment.input_ids))
    for dropped in result.rows[0].dropped:
        if dropped.sequence_id == sequence_id:
            lost = len(dropped.input_ids)
            kept = kept[lost:] if dropped.side == "left" else kept[: len(whole.input_ids) - lost]
    decoded = result.tokenizer.decode([segment.input_ids[index] for index in kept])
    if segment.spans is None:
        changes = _reconcile([Change(character, character, None) for character in segment.text], decoded, "tokenizer")
    else:
        changes = _reconcile(_expected(result, segment, kept), decoded, "decoder")
    # The second pass joins runs such as a typed "[UNK]", which is lost and comes back as the same characters.
    return RoundTrip(tuple(_merge(_merge(changes))), segment is not whole)


def _merge(changes: Iterable[Change]) -> Iterator[Change]:
    real = (change for change in changes if change.before or change.after)
    for stage, group in groupby(real, lambda change: change.stage if change.before != change.after else None):
        run = list(group)
        yield Change("".join(one.before for one in run), "".join(one.after for one in run), stage)


def _opening(segment: Segment) -> Segment:
    if len(segment.text) <= MAX_CHARACTERS:
        return segment
    if segment.spans is None:
        return replace(segment, source=segment.text[:MAX_CHARACTERS], input_ids=segment.input_ids[:MAX_CHARACTERS])
    tokens = bisect_right(segment.spans, MAX_CHARACTERS, key=lambda span: span[1])
    end = segment.spans[tokens - 1][1] if tokens else 0
    return replace(
        segment, source=segment.text[:end], input_ids=segment.input_ids[:tokens], offset_mapping=segment.spans[:tokens]
    )


def _expected(result: Encoded, segment: Segment, kept: range) -> list[Change]:
    """What should become of each character, by the stages before the decoder."""
    tokenizer, text, spans = result.tokenizer, segment.text, segment.spans or ()
    split = result.settings.split_special_tokens
    fates = [
        Change(before, after, "normalizer" if before != after else None)
        for before, after in zip(text, normalize_characters(tokenizer, text, split), strict=True)
    ]
    in_words: set[int] = set()
    for chunk in pre_tokenize(tokenizer, segment.source, split):
        in_words.update(range(*segment.locate(chunk.span, chunk.word_id)))
    in_tokens = {index for span in spans for index in range(*span)}
    for index, fate in enumerate(fates):
        if fate.stage is None and index not in in_words:
            fates[index] = Change(fate.before, fate.after if fate.after.isspace() else "", "pre-tokenizer")
        elif fate.stage is None and index not in in_tokens and not fate.before.isspace():
            fates[index] = Change(fate.before, "", "model")
    for token_id, (start, end) in zip(segment.input_ids, spans, strict=True):
        if token_id == tokenizer.unknown_id and start < end:
            fates[start:end] = [Change(character, "", "model") for character in text[start:end]]
            fates[start] = Change(text[start], tokenizer.id_to_token(token_id), "model")
    if len(kept) < len(spans):
        start = spans[kept[0]][0] if kept and kept[0] else 0
        end = 0 if not kept else spans[kept[-1]][1] if kept.stop < len(spans) else len(text)
        for index in (*range(start), *range(end, len(text))):
            fates[index] = Change(text[index], "", "truncation")
    return fates


def _reconcile(expected: Sequence[Change], decoded: str, last_stage: str) -> Iterator[Change]:
    """Find the expected characters in the decoded text. Whatever else differs is the last stage's doing."""
    anchors = _anchors(expected, decoded)
    waiting: list[Change] = []
    reached = 0
    for index, fate in enumerate([*expected, Change("", "", None)]):
        if index < len(expected) and index not in anchors:
            waiting.append(fate)
            continue
        start, end = anchors.get(index, (len(decoded), len(decoded)))
        gap = decoded[reached:start]
        for other in waiting:
            takes = gap[:1] if other.after.isspace() and gap[:1].isspace() else ""
            is_foreseen = other.after.isspace() or not other.after
            yield Change(other.before, takes, other.stage if other.stage and is_foreseen else last_stage)
            gap = gap[len(takes) :]
        if gap:
            yield Change("", gap, last_stage)
        yield Change(fate.before, decoded[start:end], fate.stage or last_stage)
        waiting, reached = [], end


def _anchors(expected: Sequence[Change], decoded: str) -> dict[int, tuple[int, int]]:
    """Where each source character's ink is in the decoded text. White space is left out: decoders move it."""
    ours = [(index, one) for index, fate in enumerate(expected) for one in fate.after if not one.isspace()]
    theirs = [(index, one) for index, one in enumerate(decoded) if not one.isspace()]
    left, right = ("".join(one for _, one in side) for side in (ours, theirs))
    anchors: dict[int, tuple[int, int]] = {}
    blocks = [(0, 0, len(left))] if left == right else SequenceMatcher(None, left, right, False).get_matching_blocks()
    for our_start, their_start, size in blocks:
        for offset in range(size):
            source, place = ours[our_start + offset][0], theirs[their_start + offset][0]
            anchors[source] = anchors.get(source, (place, place))[0], place + 1
    return anchors
