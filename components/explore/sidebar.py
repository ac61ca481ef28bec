"""Explore's settings."""

from typing import get_args

import streamlit as st

from components.shell.state import workspace
from components.shell.synced import synced
from components.widgets import max_length, settings_panel
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.rendering.view_model import Colouring


def sidebar(tokenizer: LoadedTokenizer) -> None:
    state = workspace.current()
    if state.typed.kind == "ids":  # They are shown as they came.
        if state.typed.is_open("ids_text"):
            st.sidebar.caption("The settings below apply to the text that the IDs are compared with.")
        else:
            return
    # Which text to cut is a question for a pair only.
    leads_with_strategy = state.typed.kind == "pair" or state.settings.truncation not in (None, True, "longest_first")
    with st.sidebar:
        if not state.present:
            max_length.slot("max_length")
        if leads_with_strategy:
            settings_panel.strategy_control()
        settings_panel.keep_controls(tokenizer)
        settings_panel.padding_controls(tokenizer)
        more = st.expander("More settings", key="more_settings", on_change="rerun")
    if more.open:
        with more:
            _colour_control()
            if not leads_with_strategy:
                settings_panel.strategy_control()
            settings_panel.token_controls(tokenizer)
            if state.typed.kind == "chat":
                _sanitize_control()


def _colour_control() -> None:
    st.segmented_control(
        "Colour by",
        get_args(Colouring),
        format_func=lambda option: "ID" if option == "id" else option.title(),
        required=True,
        width="stretch",
        size="small",
        **workspace.current().bind("colour_by"),
    )


def _sanitize_control() -> None:
    typed = workspace.current().typed
    st.toggle(
        "Sanitize control tokens",
        help="Read control tokens that are typed in a message as plain characters.",
        **synced(
            "sanitize",
            bool(typed.sanitize_control_tokens),
            lambda is_on: setattr(typed, "sanitize_control_tokens", is_on or None),
        ),
    )
