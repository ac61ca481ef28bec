"""The part of Explore that follows the keyboard: the boxes, the tokens, the findings and the ID table."""

import streamlit as st

from components.explore import tabs
from components.explore.latest import latest
from components.explore.table_tab import fill_table
from components.shell import live
from components.shell.state import workspace
from components.shell.state.explore import ExploreState
from components.widgets import notices, token_view
from components.widgets.live_text import Reading, live_text
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.findings import find


def bench(tokenizer: LoadedTokenizer | None) -> None:
    state = workspace.current()
    reading: Reading = ("escapes",) if state.escapes else ()
    if state.settings.is_split_into_words:
        reading += ("words",)
    for column, key, label in zip(st.columns(2), workspace.BOXES, ("Text", "Second text"), strict=True):
        with column:
            live_text(label, key=key, reading=reading, reruns=False)
    token_view.slot("tokens")
    notices.slot("findings")
    live.draw_with(lambda: _show_result(tokenizer))
    if tokenizer:
        tabs.tabs(tokenizer)


def _show_result(tokenizer: LoadedTokenizer | None) -> None:
    if tokenizer is None:
        return
    with notices.catching("findings"):
        state = workspace.current()
        result = latest().inspect(tokenizer, state)
        findings = find(result)
        latest().selection = token_view.token_view(
            result,
            key="tokens",
            boxes=workspace.BOXES,
            colour_by=state.colour_by,
            view=state.view,
            on_explain=tabs.open_split,
        )
        notices.findings(findings, key="findings", boxes=workspace.BOXES)
        if ExploreState.current().tab == "Table":
            fill_table(result)
