"""The part of Explore that follows the keyboard: the boxes, the tokens, the findings and the ID table."""

from typing import Literal

import streamlit as st

from components.explore import tabs
from components.explore.latest import latest
from components.explore.table_tab import fill_table
from components.shell import workspace
from components.shell.relay import relay
from components.widgets import live_text, notices, token_view
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.findings import find


def bench(tokenizer: LoadedTokenizer | None) -> None:
    for column, key in zip(st.columns(2), workspace.BOXES, strict=True):
        with column:
            live_text.slot(key)
    token_view.slot("tokens")
    notices.slot("findings")
    _typing(tokenizer)
    if tokenizer:
        tabs.tabs(tokenizer)


@st.fragment(key="typing")
def _typing(tokenizer: LoadedTokenizer | None) -> None:
    def refresh_open_tab() -> None:
        if tokenizer and tabs.needs_rerun():
            st.rerun(["typing", "tabs"])

    state = workspace.current()
    steps: dict[Literal["escapes", "words"], bool] = {
        "escapes": state.escapes,
        "words": state.settings.is_split_into_words,
    }
    reading = tuple(step for step, is_on in steps.items() if is_on)
    with relay("explore", after_change=refresh_open_tab):
        live_text.live_text("Text", key="text", placeholder="Type or paste a text", reading=reading)
        live_text.live_text("Second text", key="pair", placeholder="Optional: makes a sentence pair", reading=reading)
        if tokenizer:
            try:
                _show_result(tokenizer, state)
            except TokenloupeError as error:
                notices.error(error, key="findings")


def _show_result(tokenizer: LoadedTokenizer, state: workspace.Workspace) -> None:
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
    if tabs.open_tab() == "Table":
        fill_table(result)
