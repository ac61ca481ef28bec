"""How was this word split?"""

import streamlit as st

from components.widgets import notices
from components.widgets.chips import Chip, Line, Look, chip_lines
from tokenloupe.core.pieces import show_characters
from tokenloupe.core.wording import quoted
from tokenloupe.encoding.result import Encoded
from tokenloupe.explaining.splitting import Step, Trace, trace_selection

_METHODS = {
    "WordPiece": "WordPiece tries the longest piece first, shortens it until the vocabulary has it, then goes on.",
    "BPE": "BPE keeps joining the two neighbours whose merge it learnt earliest, which is the lowest rank.",
    "Unigram": "Unigram scores every way to spell the word and takes the most probable. These came closest.",
}
_FOCUS: dict[str, Look] = {"miss": "removed", "unknown": "unknown"}
_MOST_CHIPS = 24


def split_tab(result: Encoded, selection: tuple[int, int] | None) -> None:
    trace = trace_selection(result, *selection) if selection else trace_selection(result)
    if trace is None:
        st.caption("Type a word above, then click any of its tokens to see how it was split.")
        return
    method = _METHODS.get(result.tokenizer.algorithm.removeprefix("Byte-level "), "")
    st.caption(f"{method} Click any token above to follow its word.")
    show_trace(trace, key="split")


def show_trace(trace: Trace, *, key: str) -> None:
    if trace.refusal:
        notices.note("There are no steps to show.", trace.refusal, key=f"{key}_refusal")
        return
    st.text(f"The word to split is {quoted(trace.word, 120)}.")
    chip_lines([_line(step) for step in trace.steps], key=key, stepper=True)


def _line(step: Step) -> Line:
    chips = [
        Chip(
            show_characters(piece),
            _FOCUS.get(step.outcome, "focus") if index == step.focus or step.outcome == "chosen" else "kept",
            [f"{step.scores[index]:.2f}"] if step.scores else [],
        )
        for index, piece in enumerate(step.pieces)
    ]
    if step.focus is not None and len(chips) > _MOST_CHIPS:  # A long word has as many steps as symbols.
        start = max(step.focus - _MOST_CHIPS // 2, 0)
        gap = [Chip("…", "faint")]
        chips = gap * bool(start) + chips[start : start + _MOST_CHIPS] + gap * (start + _MOST_CHIPS < len(chips))
    rest = [Chip(show_characters(step.rest), "faint")] * bool(step.rest)
    return Line(chips + rest, sublabel=step.outcome, note=step.note)
