"""A result as one line of tokens in reading order, with the dropped ones back in their places.

Any stretch of the line can be read without building the rest, which keeps long texts quick.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from tokenloupe.core.rows import Dropped, Row, Span
from tokenloupe.encoding.result import Encoded

Kind = Literal["text", "special", "typed", "unknown", "marker", "padding"]
"""`special` was inserted by the template, `typed` is a special token read from the text, and `marker` is a lone
word-start mark that the tokenizer put in."""


@dataclass(frozen=True)
class Stretch:
    """Consecutive tokens of one row, as columns. Dropped tokens have no position, mask or type."""

    row: int
    start: int
    """The first token's place in the whole line."""
    ids: list[int] = field(default_factory=list)
    kinds: list[Kind] = field(default_factory=list)
    positions: list[int | None] = field(default_factory=list)
    type_ids: list[int | None] = field(default_factory=list)
    sequence_ids: list[int | None] = field(default_factory=list)
    word_ids: list[int | None] = field(default_factory=list)
    spans: list[Span | None] = field(default_factory=list)
    """Places in `Segment.text`."""


@dataclass(frozen=True)
class Tally:
    special: int
    first: int
    second: int
    padding: int
    dropped: int


def line_length(row: Row) -> int:
    return len(row) + sum(len(dropped.input_ids) for dropped in row.dropped)


def tally(rows: Sequence[Row]) -> Tally:
    """Where the positions went. Without sequence IDs, all text counts as the first."""
    total = sum(map(len, rows))
    padding = sum(row.padding for row in rows)
    inserted = sum(row.special_tokens_mask.count(1) for row in rows)
    second = sum(row.sequence_ids.count(1) for row in rows if row.sequence_ids)
    return Tally(inserted - padding, total - inserted - second, second, padding, sum(map(line_length, rows)) - total)


def read_strip(result: Encoded, start: int, stop: int) -> Iterator[Stretch]:
    place = 0
    for index, row in enumerate(result.rows):
        if place >= stop:
            return
        if place + line_length(row) <= start:
            place += line_length(row)
            continue
        stretch = Stretch(index, max(place, start))
        for source, run in _runs(row):
            if wanted := run[max(start - place, 0) : max(stop - place, 0)]:
                _extend(stretch, result, row, source, wanted)
            place += len(run)
        yield stretch


def overlap(result: Encoded, row_index: int) -> set[int]:
    """Positions of a window that repeat the window before it, in a text that the window moves along."""
    row, before = result.rows[row_index], result.rows[row_index - 1]
    if row_index == 0 or before.sample != row.sample or not result.settings.stride:
        return set()
    repeated: set[int] = set()
    for sequence_id in (0, 1):
        mine, theirs = _places(row, sequence_id), _places(before, sequence_id)
        if mine.keys() != theirs.keys():
            repeated.update(position for place, position in mine.items() if place in theirs)
    return repeated


def classify(result: Encoded, row: Row, source: Row | Dropped, own: slice) -> list[Kind]:
    tokenizer = result.tokenizer
    ids = source.input_ids[own]
    by_id: dict[int | None, Kind] = dict.fromkeys(tokenizer.special_ids.intersection(ids), "typed")
    by_id[tokenizer.unknown_id] = "unknown"
    kinds: list[Kind] = [by_id.get(token_id, "text") for token_id in ids]
    if isinstance(source, Row):
        masks = zip(kinds, source.special_tokens_mask[own], source.attention_mask[own], strict=True)
        kinds = [("special" if attended else "padding") if inserted else kind for kind, inserted, attended in masks]
    if source.offset_mapping and source.word_ids and "▁" in source.tokens[own]:
        for index, position in enumerate(range(len(source.input_ids))[own]):
            if source.tokens[position] == "▁" and kinds[index] == "text":
                segment = result.segment(row.sample, _owner(source, position) or 0)
                begin, end = segment.locate(source.offset_mapping[position], source.word_ids[position])
                # Such a mark borrows the offsets of the character after it.
                if segment.text[begin:end].strip().strip("▁"):
                    kinds[index] = "marker"
    return kinds


def _owner(source: Row | Dropped, position: int) -> int | None:
    if isinstance(source, Dropped):
        return source.sequence_id
    return source.sequence_ids[position] if source.sequence_ids else None


def _places(row: Row, sequence_id: int) -> dict[Any, int]:
    places = zip(row.sequence_ids or (), row.word_ids or (), row.offset_mapping or (), row.input_ids, strict=False)
    return {place: position for position, place in enumerate(places) if place[0] == sequence_id}


def _runs(row: Row) -> Iterator[tuple[Row | Dropped, range]]:
    position = 0
    for dropped in row.dropped:
        yield row, range(position, dropped.position)
        yield dropped, range(len(dropped.input_ids))
        position = max(position, dropped.position)
    yield row, range(position, len(row))


def _extend(stretch: Stretch, result: Encoded, row: Row, source: Row | Dropped, run: range) -> None:
    own, blank = slice(run.start, run.stop), [None] * len(run)
    kinds = classify(result, row, source, own)
    words = source.word_ids[own] if source.word_ids else blank
    owners: Sequence[int | None]
    if isinstance(source, Row):
        owners = source.sequence_ids[own] if source.sequence_ids else blank
        stretch.positions.extend(run)
        stretch.type_ids.extend(source.token_type_ids[own] if source.token_type_ids else blank)
    else:
        owners = [source.sequence_id] * len(run)
        stretch.positions.extend(blank)
        stretch.type_ids.extend(blank)
    spans: Sequence[Span | None] = source.offset_mapping[own] if source.offset_mapping else blank
    if result.settings.is_split_into_words:
        spans = [
            span and result.segment(row.sample, owner or 0).locate(span, word)
            for span, owner, word in zip(spans, owners, words, strict=True)
        ]
    stretch.ids.extend(source.input_ids[own])
    stretch.kinds.extend(kinds)
    stretch.sequence_ids.extend(owners)
    stretch.word_ids.extend(words)
    stretch.spans.extend(None if owner is None else span for span, owner in zip(spans, owners, strict=True))
