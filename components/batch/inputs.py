"""The Batch page's rows and settings, which start from the workspace's."""

import streamlit as st

from components.shell.state import workspace
from components.shell.synced import synced
from components.widgets import notices
from components.widgets.live_text import get_text, live_text, set_text
from tokenloupe.batching.rows import TypedRows, read_rows
from tokenloupe.core.errors import Fix
from tokenloupe.core.inputs import split_words
from tokenloupe.core.settings import Settings
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import count
from tokenloupe.encoding import encode
from tokenloupe.encoding.result import Encoded

_BOXES = ("batch_texts", "batch_pairs")
_MORE_ROWS = (("Thank you!", "You are welcome."), ("Where is my new card?", "It is on its way."))


def rows_input() -> TypedRows | None:
    """None while the boxes are empty, and then the page already says what to do."""
    is_behind = _start_from_workspace()
    has_pairs = st.session_state.get("batch_has_pairs", False)
    columns = st.columns(1 + has_pairs)
    with columns[0]:
        first = live_text("Texts, one on each line", key=_BOXES[0])
    with columns[-1]:
        second = live_text("Second texts, line for line", key=_BOXES[1]) if has_pairs else ""
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        st.toggle("Pairs", **synced("batch_pairs", has_pairs, lambda on: st.session_state.update(batch_has_pairs=on)))
        if is_behind:
            st.button("Start again from Explore's text", on_click=lambda: st.session_state.update(batch_start=None))
    if not (first + second).strip():
        notices.note("There are no rows yet.", "Type a few texts, one on each line.", key="no_rows")
        return None
    rows = read_rows(first, second)
    if rows.split_at_tabs:
        st.caption("Every line has one tab, so each was read as a pair.")
    if rows.blank_lines:
        st.caption(f"Left out: {count(rows.blank_lines, 'blank line')}.")
    return rows


def set_rows(texts: str) -> None:
    """Fill the page from another one."""
    _start_from_workspace()
    set_text(_BOXES[0], texts)
    set_text(_BOXES[1], "")
    st.session_state["batch_has_pairs"] = False


def settings() -> Settings:
    """The workspace's, but padded until the visitor asks for no padding here. A mere visit changes nothing."""
    own = workspace.current().settings
    if own.padding is not False or st.session_state.get("batch_unpadded"):
        return own
    return own.updated({"padding": "longest"} | _keep_truncating(own))


def apply(fix: Fix) -> None:
    state = workspace.current()
    if "padding" in fix.changes:
        st.session_state["batch_unpadded"] = not fix.changes["padding"]
        fix = Fix(fix.label, _keep_truncating(state.settings) | dict(fix.changes))
    state.apply(fix)


def inspect(tokenizer: LoadedTokenizer, rows: TypedRows, settings: Settings) -> Encoded:
    columns = [list(column) for column in (rows.texts, rows.pairs) if column]
    if settings.is_split_into_words:
        return encode(tokenizer, *(list(map(split_words, one)) for one in columns), **settings.changed())
    return encode(tokenizer, *columns, **settings.changed())


def _keep_truncating(own: Settings) -> dict[str, object]:
    """A max length alone truncates, but stops doing so once padding is on."""
    return {"truncation": True} if own.max_length and own.truncation is None and own.padding is False else {}


def _start_from_workspace() -> bool:
    """The first row is the workspace's text until the visitor edits the boxes. True if it has changed since then."""
    state = workspace.current()
    rows = [(state.text if state.text.strip() else "Hello.", state.pair or "They become pieces."), *_MORE_ROWS]
    start = ["\n".join(" ".join(text.splitlines()) for text in column) for column in zip(*rows, strict=True)]
    earlier = st.session_state.get("batch_start")
    if earlier is None or (earlier != start and earlier == list(map(get_text, _BOXES))):
        st.session_state.update(batch_start=start, batch_has_pairs=bool(state.pair))
        for box, text in zip(_BOXES, start, strict=True):
            set_text(box, text)
    return bool(st.session_state["batch_start"] != start)
