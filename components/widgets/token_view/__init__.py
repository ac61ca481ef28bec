"""Coloured pieces, with their IDs and masks in lanes beneath them, under a bar that shows where the length went."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from components.shell.browser import declare, ignore
from tokenloupe.core.pieces import piece_reader
from tokenloupe.core.wording import count
from tokenloupe.encoding.result import Encoded
from tokenloupe.rendering.strip import Stretch, line_length, overlap, read_strip, tally

_mount = declare(__file__)
slot = _mount.slot

MOST_DRAWN = 1_200
"""Drawing dominates long texts, so past this the browser gets one stretch and asks for others as it scrolls."""


@dataclass(frozen=True)
class Selection:
    """The token that was last clicked, by its place in the text, which stays meaningful while the text is edited."""

    sample: int
    sequence_id: int
    word_id: int
    character: int


def token_view(
    result: Encoded,
    *,
    key: str,
    boxes: Sequence[str] = (),
    colour_by: str = "word",
    view: str = "auto",
    budget: bool = True,
    on_explain: Callable[[], None] | None = None,
) -> Selection | None:
    """Draw a result. `boxes` are the keys of the `live_text` boxes that hold its text and its second text.

    `view` is "lanes", "compact" or "auto". With `on_explain`, a selected token offers "How was this word split?".
    """
    total = sum(map(line_length, result.rows))
    wanted = _mount.sent(key).get("start")
    start = max(0, min(wanted if isinstance(wanted, int) else 0, total - MOST_DRAWN))
    stretches = list(read_strip(result, start, start + MOST_DRAWN))
    read_piece, tokenizer = result.tokenizer.derived(piece_reader), result.tokenizer
    ids = {token_id for stretch in stretches for token_id in stretch.ids}
    data = {
        "total": total,
        "start": start,
        "rows": [_row(result, stretch) for stretch in stretches],
        "entries": {token_id: (tokenizer.id_to_token(token_id), *read_piece(token_id)) for token_id in ids},
        "tally": vars(tally(result.rows)) if budget else None,
        "summary": _summary(result),
        "hasTypes": result.rows[0].token_type_ids is not None,
        "compact": view == "compact" or (view == "auto" and total > MOST_DRAWN),
        "colourBy": colour_by,
        "boxes": boxes,
        "canExplain": on_explain is not None and tokenizer.has_backend,
    }
    state = _mount(
        key=key, data=data, on_start_change=ignore, on_selected_change=ignore, on_explain_change=on_explain or ignore
    )
    match state.get("selected"):
        case [int(sample), int(sequence_id), int(word_id), int(character)]:
            return Selection(sample, sequence_id, word_id, character)
    return None


def _row(result: Encoded, stretch: Stretch) -> dict[str, Any]:
    sample = result.rows[stretch.row].sample
    repeated = overlap(result, stretch.row)
    return vars(stretch) | {
        "sample": sample,
        "title": _title(result, stretch.row, len(repeated)),
        "repeated": list(repeated.intersection(stretch.positions)),
        "sources": [_source(result, sample, number, stretch) for number in range(len(result.inputs.samples[sample]))],
    }


def _source(result: Encoded, sample: int, sequence_id: int, stretch: Stretch) -> tuple[int, str]:
    """The part of a text that the stretch covers, and where it starts."""
    spans = [
        span for span, owner in zip(stretch.spans, stretch.sequence_ids, strict=True) if span and owner == sequence_id
    ]
    start, end = (min(spans)[0], max(spans)[1]) if spans else (0, 0)
    return start, result.segment(sample, sequence_id).text[start:end]


def _title(result: Encoded, index: int, repeated: int) -> str:
    if len(result.rows) == 1:
        return ""
    title = f"{'Row' if result.inputs.is_batch else 'Window'} {index + 1:,} of {len(result.rows):,}"
    return f"{title} · {count(repeated, 'token')} of overlap, marked ↺" if repeated else title


def _summary(result: Encoded) -> str:
    tokens = count(sum(map(len, result.rows)), "token")
    if len(result.rows) == 1:
        return tokens
    return f"{tokens} in {count(len(result.rows), 'row' if result.inputs.is_batch else 'window')}"
