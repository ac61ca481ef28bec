"""From IDs back to text: this input's round trip, or pasted IDs or tokens."""

import streamlit as st

from components.widgets import notices
from components.widgets.chips import Chip, Line, chip_lines
from components.widgets.live_text import live_text
from tokenloupe.core.inputs import SEGMENT_NAMES
from tokenloupe.core.pieces import show_characters, show_running_text
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import count, listing, quoted
from tokenloupe.encoding.result import Encoded
from tokenloupe.explaining.pasted import Lookup, decode_pasted, look_up_tokens
from tokenloupe.explaining.round_trip import MOST_CHARACTERS, RoundTrip, round_trip

_MOST_DECODED_TOKENS = 5_000
_MOST_PASTED_ROWS = 20
_MOST_CHIPS = 600
_MOST_EXAMPLES = 6
# To a beginner, "model" alone means the language model.
_STAGE_NAMES = {"model": "model (vocabulary)"}


def decode_tab(result: Encoded) -> None:
    choice = st.segmented_control(
        "What to decode",
        ["This input", "Pasted IDs", "Pasted tokens"],
        default="This input",
        required=True,
        key="decode_source",
        label_visibility="collapsed",
    )
    if choice == "This input":
        _decoded(result)
        show_round_trip(result, key="round_trip")
    elif choice == "Pasted IDs":
        _pasted_ids(result.tokenizer)
    else:
        _pasted_tokens(result.tokenizer)


def show_round_trip(result: Encoded, *, key: str) -> None:
    trips = [round_trip(result, number) for number in range(len(result.inputs.samples[0]))]
    scope = f" Only the first {MOST_CHARACTERS:,} characters are compared." * any(trip.is_shortened for trip in trips)
    st.caption(f"The round trip. What did not come back is struck out, and what came instead is underlined.{scope}")
    chip_lines([line for name, trip in zip(SEGMENT_NAMES, trips, strict=False) for line in _diff(name, trip)], key=key)


def _decoded(result: Encoded) -> None:
    ids = result.rows[0].input_ids
    if len(ids) > _MOST_DECODED_TOKENS or len(result.rows) > 1:
        st.caption(f"This decodes the first row, up to {_MOST_DECODED_TOKENS:,} tokens.")
    for column, label, skip in zip(st.columns(2), ("With", "Without"), (False, True), strict=True):
        column.caption(f"{label} special tokens")
        text = result.tokenizer.decode(ids[:_MOST_DECODED_TOKENS], skip_special_tokens=skip)
        column.code(text, language=None, wrap_lines=True, height=240 if len(text) > 600 else "content")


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
                note=listing(examples, _MOST_EXAMPLES),
            )
        )
    return lines


def _describe(before: str, after: str) -> str:
    if before and after:
        return f"{quoted(before)} became {quoted(after)}"
    return f"{'lost' if before else 'added'} {'a space' if (before or after) == ' ' else quoted(before or after)}"


def _pasted_ids(tokenizer: LoadedTokenizer) -> None:
    pasted = live_text("IDs", key="pasted_ids", placeholder="[101, 7592, 102] or tensor([[101, 7592, 102]])", rows=2)
    skip = st.toggle("Skip special tokens")
    lookups = decode_pasted(tokenizer, pasted, skip_special_tokens=skip)
    if len(lookups) > _MOST_PASTED_ROWS:
        st.caption(f"These are the first {_MOST_PASTED_ROWS} of {len(lookups):,} rows.")
    _show_lookups(lookups[:_MOST_PASTED_ROWS])


def _pasted_tokens(tokenizer: LoadedTokenizer) -> None:
    pasted = live_text("Token strings", key="pasted_tokens", placeholder="['un', '##ha'] or un ##ha", rows=2)
    if pasted.strip():
        _show_lookups([look_up_tokens(tokenizer, pasted)])


def _show_lookups(lookups: list[Lookup]) -> None:
    problems: dict[str, dict[str, None]] = {}
    for entry in (entry for lookup in lookups for entry in lookup.entries if entry.problem):
        problems.setdefault(entry.problem, {})[
            quoted(entry.token) if entry.token is not None else str(entry.token_id)
        ] = None
    left_out = [
        notices.Notice(f"{listing(list(names))}: {problem}.", "It is marked below, and left out of the text.")
        for problem, names in problems.items()
    ]
    notices.show(left_out, key="lookup_problems")
    for index, lookup in enumerate(lookups):
        chips = [
            Chip(
                show_characters(one.token or "no token"),
                "unknown" if one.problem else "kept",
                ["–" if one.token_id is None else str(one.token_id)],
            )
            for one in lookup.entries[:_MOST_CHIPS]
        ]
        more = len(lookup.entries) - _MOST_CHIPS
        chip_lines([Line(chips, note=f"… and {more:,} more." if more > 0 else "")], key=f"lookup_{index}")
        st.code(lookup.text, language=None, wrap_lines=True)
