"""From characters of a result's texts to the boxes that they were typed in, so that pointing can mark them."""

from collections.abc import Mapping, Sequence
from typing import Any

from tokenloupe.encoding.result import Encoded
from tokenloupe.findings.finding import Place

Boxes = Sequence[str] | Mapping[str, str]
"""The keys of the `live_text` boxes: of the text and the second text, or by the input's field.

A conversation has a box for each message, so its key holds `{}` for the message's number.
"""

_FIELDS = ("text", "text_pair", "text_target")


def box_regions(result: Encoded, boxes: Boxes, sequence_id: int, start: int, end: int) -> list[dict[str, Any]]:
    """The parts of a text between `start` and `end` that were typed, each with its box and its offset there."""
    if sequence_id == 0 and (result.regions or result.chat):
        regions = [one for one in result.regions if one.offset is not None and one.start <= end and start <= one.end]
        spans = [(one.start, one.end) for one in regions]
    else:
        spans = [(start, end)]
    typed = [(span, result.box_span(sequence_id, *span)) for span in spans]
    return [
        {"sequence": sequence_id, "start": span[0], "end": span[1], "box": key, "offset": found.start}
        for span, found in typed
        if found and (key := _key(boxes, found.box, found.index))
    ]


def box_place(place: Place, boxes: Boxes, result: Encoded | None) -> dict[str, Any] | None:
    if result is None:
        key = _key(boxes, _FIELDS[place.sequence_id], 0)
        return {"box": key, "start": place.start, "end": place.end} if key else None
    found = result.box_span(place.sequence_id, place.start, place.end, place.sample)
    if found and (key := _key(boxes, found.box, found.index)):
        return {"box": key, "start": found.start, "end": found.end}
    return None


def _key(boxes: Boxes, field: str, index: int) -> str | None:
    by_field = boxes if isinstance(boxes, Mapping) else dict(zip(_FIELDS, boxes, strict=False))
    return by_field[field].replace("{}", str(index)) if field in by_field else None
