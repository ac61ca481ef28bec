"""From IDs back to text, and what the round trip changed."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from components.explore.result_panel import result_panel
from components.widgets import paragraph
from components.widgets.chips import Chip, Line, chip_lines
from components.widgets.code_block import text_block
from tokenloupe.core.inputs import SEGMENT_NAMES
from tokenloupe.core.pieces import show_characters, show_running_text
from tokenloupe.core.rows import Row
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import count, listing, quoted
from tokenloupe.encoding.result import Encoded
from tokenloupe.explaining.round_trip import MAX_CHARACTERS, RoundTrip, round_trip

_MAX_DECODED_TOKENS = 5_000
_MAX_ROWS = 20
_MAX_EXAMPLES = 6
# To a beginner, "model" alone means the language model.
_STAGE_NAMES = {"model": "model (vocabulary)"}


def decode_tab(tokenizer: LoadedTokenizer) -> None:
    for column, skips in zip(st.columns(2), (False, True), strict=True):
        with column:
            result_panel(tokenizer, partial(_show_decoded, skips=skips), key=f"decoded_{skips}", is_quiet=True)
    result_panel(tokenizer, _show_changes, key="round_trip")


def _decoded_rows(result: Encoded) -> Sequence[Row]:
    return result.rows[: 1 if result.kind != "ids" else _MAX_ROWS]


def _show_decoded(result: Encoded, *, skips: bool) -> None:
    label, key = f"{'Without' if skips else 'With'} special tokens", f"decoded_{skips}"
    paragraph.caption(label, key=f"{key}_about")
    for number, row in enumerate(_decoded_rows(result)):
        text = result.tokenizer.decode(row.input_ids[:_MAX_DECODED_TOKENS], skip_special_tokens=skips)
        text_block(text, key=f"{key}_{number}", label=label)


def _show_changes(result: Encoded) -> None:
    rows = _decoded_rows(result)
    if len(rows) < len(result.rows) or max(map(len, rows)) > _MAX_DECODED_TOKENS:
        scope = f"This decodes the first {count(len(rows), 'row')}, up to {_MAX_DECODED_TOKENS:,} tokens."
        paragraph.caption(scope, key="decode_scope")
    if result.kind != "ids":
        show_round_trip(result, key="round_trip")


def show_round_trip(result: Encoded, *, key: str) -> None:
    trips = [round_trip(result, number) for number in range(len(result.call_texts.samples[0]))]
    is_shortened = any(trip.is_shortened for trip in trips)
    scope = f" Only the first {MAX_CHARACTERS:,} characters are compared." if is_shortened else ""
    about = f"The round trip. What did not come back is struck out, and what came instead is underlined.{scope}"
    paragraph.caption(about, key=f"{key}_about")
    chip_lines([line for name, trip in zip(SEGMENT_NAMES, trips, strict=False) for line in _diff(name, trip)], key=key)


def _diff(name: str, trip: RoundTrip) -> list[Line]:
    def chips(before: str, after: str) -> list[Chip]:
        both = [Chip(show_characters(before), "removed"), Chip(show_characters(after), "added")]
        return [chip for chip in both if chip.text]

    whole = [
        chip
        for change in trip.changes
        for chip in (chips(change.before, change.after) if change.stage else [Chip(show_running_text(change.before))])
    ]
    lines = [
        Line(
            whole,
            name.removeprefix("the ").capitalize(),
            note="" if trip.stages else "It came back exactly.",
            running=True,
        )
    ]
    for stage in trip.stages:
        own = [(change.before, change.after) for change in trip.changes if change.stage == stage]
        examples = [_describe(*change) for change in dict.fromkeys(own)]
        lines.append(
            Line(
                [],
                sublabel=f"{_STAGE_NAMES.get(stage, stage)}: {count(len(own), 'change')}",
                note=listing(examples, _MAX_EXAMPLES),
            )
        )
    return lines


def _describe(before: str, after: str) -> str:
    if before and after:
        return f"{quoted(before)} became {quoted(after)}"
    return f"{'lost' if before else 'added'} {'a space' if (before or after) == ' ' else quoted(before or after)}"
