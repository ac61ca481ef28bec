"""One text under several tokenizers."""

from functools import partial

import streamlit as st

from components.shell.state import workspace
from components.shell.state.compare import MAX_RIVALS, CompareState
from components.shell.state.synced import synced
from components.widgets import notices, paragraph, picker
from components.widgets.columns import aligned_view
from components.widgets.panel import panel
from components.widgets.shared_texts import text_box
from components.widgets.slider import slider
from components.widgets.table import Table, TableValue, tables
from tokenloupe.building.baselines import BASELINES, baseline
from tokenloupe.comparing.alignment import align
from tokenloupe.comparing.splits import Loss, Split, passages, split
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.inputs import check_text
from tokenloupe.core.rows import Span
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import count, listing
from tokenloupe.explaining.difference import NO_CAUSE, Side, splitting_causes
from tokenloupe.loading.demo import DEMO_NAME

_FIRST_RIVALS = ("openai-community/gpt2", "google-t5/t5-small")


def tokenizers_view(tokenizer: LoadedTokenizer | None) -> None:
    """The sidebar's checkpoint comes first. It is None if it failed to load."""
    current = str(workspace.current().checkpoint)
    text_box()
    with st.sidebar:
        rivals = _choose_rivals(current)
        st.toggle("Show IDs", **CompareState.current().bind("shows_ids"))
    loaded: dict[str, LoadedTokenizer | str] = {current: tokenizer} if tokenizer else {}
    failures = []
    for name in rivals:
        try:
            loaded[name] = name if name in BASELINES else picker.get(name)
        except TokenloupeError as error:
            failures.append(_left_out(_label(name), error))
    panel(partial(_draw, loaded, failures, has_rivals=bool(rivals)), key="side_by_side")


def _draw(loaded: dict[str, LoadedTokenizer | str], not_loaded: list[notices.Notice], *, has_rivals: bool) -> None:
    """In `loaded`, a baseline stands by its name, because it is fitted on the text."""
    text = workspace.current().text
    if not text or not has_rivals:
        step = (
            "In the sidebar, pick a tokenizer or a baseline to compare with."
            if text
            else "Type a text to see how each splits it."
        )
        notices.note("", step, key="compare_empty")
        return
    check_text(text, "The text")
    passage = _choose_passage(text)
    splits, failures = _split_all(text, passage, loaded)
    notices.show(not_loaded + failures, key="compare_failures")
    if drawn := {name: one.passage for name, one in splits.items() if one.passage is not None}:
        columns = align(text, passage, list(drawn.values()))
        differing = sum(column.differs for column in columns)
        verdict = f"They disagree on {count(differing, 'span')}, marked ≠." if differing else "They all cut it alike."
        paragraph.caption(verdict, key="compare_verdict")
        aligned_view(text, columns, list(drawn), show_ids=CompareState.current().shows_ids, key="aligned")
    if splits:
        tables([_counts(splits), *_causes(splits)], key="compare_counts")


def _choose_rivals(current: str) -> list[str]:
    offered = [name for name in picker.names() if name != current]
    state = CompareState.current()
    if state.rivals is None:
        # With the demo, the Hub is out of reach.
        usual = [] if current == DEMO_NAME else [name for name in _FIRST_RIVALS if name in offered]
        state.rivals = usual or (offered[:1] if picker.is_restricted() else []) or list(BASELINES)
    chosen = [name for name in state.rivals if name != current]
    rivals: list[str] = st.multiselect(
        "Compare with",
        list(dict.fromkeys([*BASELINES, *offered, *chosen])),
        format_func=_label,
        max_selections=MAX_RIVALS,
        accept_new_options=not picker.is_restricted(),
        help="Up to five, beside the checkpoint above.",
        **synced("rivals", chosen, lambda new: setattr(state, "rivals", list(dict.fromkeys(map(picker.meant, new))))),
    )
    return rivals


def _choose_passage(text: str) -> Span:
    parts = passages(text)
    if len(parts) == 1:
        return parts[0]
    state = CompareState.current()
    numbers, number = range(1, len(parts) + 1), min(state.passage, len(parts))
    label = f"Of {len(parts):,} passages, drawing number"
    slider(label, numbers, number, key="passage", on_change=partial(setattr, state, "passage"))
    return parts[number - 1]


def _split_all(
    text: str, passage: Span, loaded: dict[str, LoadedTokenizer | str]
) -> tuple[dict[str, Split], list[notices.Notice]]:
    splits, failures = {}, []
    for name, one in loaded.items():
        label = _label(name) if _label(name) not in splits else name
        try:
            splits[label] = split(baseline(one, [text]) if isinstance(one, str) else one, text, passage)
        except TokenloupeError as error:
            failures.append(_left_out(label, error))
    return splits, failures


def _left_out(label: str, error: TokenloupeError) -> notices.Notice:
    return notices.Notice(f"{label} is left out.", str(error), "error")


def _label(name: str) -> str:
    return f"{name} (baseline)" if name in BASELINES else picker.short_name(name)


def _counts(splits: dict[str, Split]) -> Table:
    rows: list[tuple[TableValue, ...]] = [
        (name, one.count, one.inserted, round(one.per_word or 0, 2), one.unknowns, _describe(one.loss))
        for name, one in splits.items()
    ]
    note = "Words are counted at white space. A round trip encodes the text and decodes it again."
    if undrawn := [name for name, one in splits.items() if one.passage is None]:
        note += f" Not drawn above, for lack of offsets: {listing(undrawn)}."
    header = ("Tokenizer", "Tokens", "Special tokens added", "Tokens per word", "Unknown", "Round-trip loss")
    return Table("Counts for the whole text", rows, header, note, wide=True)


def _causes(splits: dict[str, Split]) -> list[Table]:
    """Why each of the others splits the text differently from the first."""
    first, *others = (Side(name, one.result) for name, one in splits.items())
    rows: list[tuple[TableValue, ...]] = []
    for other in others:
        gap = splits[other.name].count - splits[first.name].count
        is_same = other.text_ids == first.text_ids
        cause, *more = ["It gives the same IDs."] if is_same else list(splitting_causes(first, other)) or [NO_CAUSE]
        tokens = f"{abs(gap):,} {'more' if gap > 0 else 'fewer'}" if gap else "as many"
        rows += [(other.name, tokens, cause), *(("", "", one) for one in more)]
    return [Table(f"Against {first.name}", rows, ("Tokenizer", "Tokens", "Why"), wide=True)] if rows else []


def _describe(loss: Loss) -> str:
    if loss.is_exact:
        return "none"
    return f"{count(loss.lost, 'character')} ({', '.join(loss.changes)})" if loss.lost else listing(loss.changes)
