"""Point at places in the input and at rows of the result, as data and in words."""

import re
from collections.abc import Iterable, Iterator, Sequence
from heapq import merge
from itertools import islice

from tokenloupe.core.arrays import positions_of
from tokenloupe.core.rows import Row, Segment
from tokenloupe.core.wording import listing
from tokenloupe.encoding.result import Encoded
from tokenloupe.findings.fault import Case
from tokenloupe.findings.finding import MAX_PLACES, Cell, Place

# Past this many IDs, one pass over the tokens is quicker than a search for each.
_MAX_SEARCHES = 3


def tokens_among(segments: Iterable[Segment], ids: Iterable[int | None]) -> Iterator[tuple[Segment, int]]:
    """Yield each token of the texts that has one of these IDs, as its segment and its index there."""
    wanted = frozenset(ids)
    for segment in segments:
        present = segment.inventory.ids & wanted
        if len(present) > _MAX_SEARCHES:
            yield from ((segment, index) for index, one in enumerate(segment.input_ids) if one in present)
        else:
            yield from ((segment, index) for index in merge(*(positions_of(segment.input_ids, one) for one in present)))


def characters_among(segment: Segment, characters: Iterable[str]) -> Iterator[int]:
    """Yield the positions at which these characters stand in a text."""
    wanted = re.escape("".join(sorted(characters)))
    return (match.start() for match in (re.finditer(f"[{wanted}]", segment.text) if wanted else ()))


def place(segment: Segment, start: int, end: int) -> Place:
    return Place(segment.sample, segment.sequence_id, start, end)


def token_places(tokens: Iterable[tuple[Segment, int]]) -> tuple[Place, ...]:
    return some(place(segment, *segment.spans[index]) for segment, index in tokens if segment.spans)


def row_token_place(encoded: Encoded, row: Row, position: int) -> Place | None:
    """Return the text behind a row's token. That is None for an inserted token, and where there are no offsets."""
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
    """Word the first of some places, as in "at character 4 of the second text"."""
    if not places:
        return "in the input"
    first = places[0]
    start, name = first.start, encoded.text_name(first.sample, first.sequence_id)
    if encoded.input.trained_part and (typed := encoded.box_span(0, first.start, first.end)):
        start, name = typed.start, f"message {typed.index + 1:,}" if encoded.chat else f"the {typed.box}"
    elif encoded.regions and not first.sequence_id and (typed := encoded.box_span(0, first.start, first.end)):
        start = typed.start  # Something that was not typed, such as a default prompt, stands before the text.
    return f"{'first at' if places[1:] else 'at'} character {start:,} of {name}"


def rows_named(encoded: Encoded, numbers: Sequence[int]) -> str:
    """Name some rows, as in "the row", "window 2" or "rows 1 and 3"."""
    if len(encoded.rows) == 1:
        return "the row"
    noun = "row" if encoded.call_texts.is_batch else "window"
    shown = dict.fromkeys(encoded.rows[number].sample if encoded.call_texts.is_batch else number for number in numbers)
    return f"{noun if len(shown) == 1 else noun + 's'} {listing([f'{number + 1:,}' for number in shown])}"


def row_name(encoded: Encoded, number: int) -> str:
    """Name a row at the start of a sentence."""
    return rows_named(encoded, [number]).capitalize()


def named(encoded: Encoded, cases: list[Case]) -> str:
    """Name the rows or examples that have a fault, as in "rows 1 and 3" or "example 2 of row 1"."""
    places = _places(cases)
    if all(example is None for _, example in places):
        return rows_named(encoded, [number for number, _ in places])
    if len({number for number, _ in places}) > 1:
        return listing([f"example {(example or 0) + 1:,} of row {number + 1:,}" for number, example in places], 3)
    examples = listing([f"{(example or 0) + 1:,}" for _, example in places])
    of_row = f" of row {places[0][0] + 1:,}" if len(encoded.rows) > 1 else ""
    return f"{'examples' if places[1:] else 'example'} {examples}{of_row}"


def verb(cases: list[Case], singular: str, plural: str) -> str:
    return singular if len(_places(cases)) == 1 else plural


def within(encoded: Encoded, cases: list[Case]) -> str:
    """Return words such as " in row 2", or nothing if there is only one row, with one example."""
    name = named(encoded, cases)
    return "" if name == "the row" else f" in {name}"


def cells_of(encoded: Encoded, cases: list[Case], column: str) -> tuple[Cell, ...]:
    if column not in encoded.column_names:  # A target's labels stand under no position of the row.
        return ()
    own = (case for case in cases if not case.fault.is_in_target)
    cells = (Cell(case.number, position, column) for case in own for position in case.fault.positions)
    return tuple(islice(cells, MAX_PLACES))


def _places(cases: list[Case]) -> list[tuple[int, int | None]]:
    """Return each case's row, and its example if that row holds several."""
    places = ((case.number, case.fault.example if len(case.row.examples) > 1 else None) for case in cases)
    return list(dict.fromkeys(places))
