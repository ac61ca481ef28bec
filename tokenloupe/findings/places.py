"""Point at places in the input, as data and in words."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice

from tokenloupe.core.rows import Row, Segment
from tokenloupe.encoding.result import Encoded
from tokenloupe.findings.finding import MAX_PLACES, Place


def tokens_among(segments: Iterable[Segment], ids: Collection[int | None]) -> Iterator[tuple[Segment, int]]:
    """Each token of the texts that has one of these IDs, as its segment and its index there."""
    wanted = frozenset(ids)
    for segment in segments:
        if not wanted.isdisjoint(segment.input_ids):
            yield from ((segment, index) for index, one in enumerate(segment.input_ids) if one in wanted)


def place(segment: Segment, start: int, end: int) -> Place:
    return Place(segment.sample, segment.sequence_id, start, end)


def token_places(tokens: Iterable[tuple[Segment, int]]) -> tuple[Place, ...]:
    return some(place(segment, *segment.spans[index]) for segment, index in tokens if segment.spans)


def row_token_place(encoded: Encoded, row: Row, position: int) -> Place | None:
    """None for a token that was inserted, and where there are no offsets."""
    owner = row.sequence_ids[position] if row.sequence_ids else None
    if owner is None or not row.offset_mapping or not row.word_ids:
        return None
    segment = encoded.segment(row.sample, owner)
    return place(segment, *segment.locate(row.offset_mapping[position], row.word_ids[position]))


def some(places: Iterable[Place]) -> tuple[Place, ...]:
    return tuple(islice(places, MAX_PLACES))


def source_of(encoded: Encoded, at: Place) -> str:
    return encoded.segment(at.sample, at.sequence_id).text[at.start : at.end]


def where(encoded: Encoded, places: Sequence[Place]) -> str:
    """For example "at character 4 of the second text"."""
    if not places:
        return "in the input"
    first = places[0]
    name = encoded.inputs.name(first.sample, first.sequence_id)
    return f"{'first ' * (len(places) > 1)}at character {first.start:,} of {name}"


def row_name(encoded: Encoded, index: int) -> str:
    """A row as the subject of a sentence."""
    if len(encoded.rows) == 1:
        return "The row"
    return f"Row {encoded.rows[index].sample + 1:,}" if encoded.inputs.is_batch else f"Window {index + 1:,}"
