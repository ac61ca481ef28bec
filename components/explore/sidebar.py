"""Explore's settings."""

from typing import get_args

import streamlit as st

from components.explore import kinds
from components.shell import frame
from components.shell.state import workspace
from components.widgets import max_length, settings_panel
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.rendering.view_model import Colouring


def sidebar(tokenizer: LoadedTokenizer) -> None:
    state, kind = workspace.current(), kinds.current()
    if kind.settings_box:
        if not state.typed.is_open(kind.settings_box):
            return
        st.sidebar.caption("The settings below apply to the text that the IDs are compared with.")
    with st.sidebar:
        _settings(tokenizer, state.add_prefix_space)
    st.sidebar.page_link(frame.page("Learn"), label="New to tokens? Start here", icon=":material/school:")


@frame.fragment
def _settings(tokenizer: LoadedTokenizer, loaded_with_prefix_space: bool | None) -> None:
    """A change here runs only this function. All that it affects elsewhere on the page is drawn by the live channel."""
    state, kind = workspace.current(), kinds.current()
    if state.add_prefix_space != loaded_with_prefix_space:  # This one setting needs another tokenizer.
        st.rerun()
    leads_with_strategy = kind.asks_which_text_to_cut or state.settings.truncation not in (None, True, "longest_first")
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
            if kind.more_settings:
                kind.more_settings()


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
