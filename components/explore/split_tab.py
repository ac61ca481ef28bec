"""How was this word split?"""

from components.shell.state import workspace
from components.shell.state.explore import ExploreState
from components.widgets import notices, paragraph
from components.widgets.chips import Chip, Line, Look, chip_lines
from tokenloupe.core.pieces import show_characters
from tokenloupe.core.wording import quoted
from tokenloupe.encoding.result import Encoded
from tokenloupe.explaining.splitting import Step, Trace, trace_selection
from tokenloupe.rendering.view_model import HUES

_METHODS = {
    "WordPiece": "WordPiece tries the longest piece first, shortens it until the vocabulary has it, then goes on.",
    "BPE": "BPE keeps joining the two neighbours whose merge it learnt earliest, which is the lowest rank.",
    "Unigram": "Unigram scores every way to spell the word and takes the most probable. These came closest.",
}
_FOCUS: dict[str, Look] = {"miss": "removed", "unknown": "unknown"}
_MAX_CHIPS = 24
_GAP = Chip("…", "faint")


def show_split(result: Encoded) -> None:
    trace = trace_selection(result, *(ExploreState.current().selection or ()))
    if trace is None:
        step = "Type a word above, then click any of its tokens to see how it was split."
        paragraph.caption(step, key="split_about")
        return
    method = _METHODS.get(result.tokenizer.algorithm.removeprefix("Byte-level "), "")
    about = method if workspace.current().present else f"{method} Click any token above to follow its word."
    paragraph.caption(about, key="split_about")
    show_trace(trace, key="split")


def show_trace(trace: Trace, *, key: str) -> None:
    if trace.refusal:
        notices.note("There are no steps to show.", trace.refusal, key=f"{key}_refusal")
        return
    paragraph.text(f"The word to split is {quoted(trace.word, 120)}.", key=f"{key}_word")
    chip_lines([_line(step) for step in trace.steps], key=key, stepper=True, figure="split")


def _line(step: Step) -> Line:
    chips = [
        Chip(
            show_characters(piece),
            _FOCUS.get(step.outcome, "focus") if index == step.focus or step.outcome == "chosen" else "kept",
            [f"{step.scores[index]:.2f}"] if step.scores else [],
            index % HUES,
        )
        for index, piece in enumerate(step.pieces)
    ]
    if step.focus is not None and len(chips) > _MAX_CHIPS:  # A long word has as many steps as symbols.
        start = max(step.focus - _MAX_CHIPS // 2, 0)
        before = [_GAP] if start else []
        after = [_GAP] if start + _MAX_CHIPS < len(chips) else []
        chips = before + chips[start : start + _MAX_CHIPS] + after
    if step.rest:
        chips.append(Chip(show_characters(step.rest), "faint"))
    return Line(chips, sublabel=step.outcome, note=step.note)
