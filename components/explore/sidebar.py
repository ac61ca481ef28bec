"""Explore's settings."""

import streamlit as st

from components.shell.state import workspace
from components.shell.synced import synced
from components.widgets import settings_panel
from tokenloupe.core.errors import Fix
from tokenloupe.core.tokenizer import LoadedTokenizer


def sidebar(tokenizer: LoadedTokenizer) -> None:
    with st.sidebar:
        settings_panel.truncation_controls(tokenizer)
        settings_panel.padding_controls(tokenizer)
        # Drawn only while open: the browser goes over every widget on each keystroke.
        more = st.expander("More settings", key="more_settings", on_change="rerun")
    if more.open:
        with more:
            _more_settings(tokenizer)


def _more_settings(tokenizer: LoadedTokenizer) -> None:
    state = workspace.current()
    _display_choice("Colour by", "colour_by", workspace.COLOURINGS)
    _display_choice("View", "view", workspace.VIEWS)
    settings_panel.token_controls(tokenizer)
    st.toggle(
        "Pre-split words",
        help="Split the text at white space first, and pass the list with `is_split_into_words=True`.",
        **synced(
            "is_split_into_words",
            state.settings.is_split_into_words,
            lambda is_on: state.apply(Fix("", {"is_split_into_words": is_on})),
        ),
    )


def _display_choice(label: str, name: str, options: tuple[str, ...]) -> None:
    state = workspace.current()
    st.segmented_control(
        label,
        options,
        format_func=lambda option: "ID" if option == "id" else option.title(),
        required=True,
        width="stretch",
        size="small",
        **synced(name, getattr(state, name), lambda choice: setattr(state, name, choice)),
    )
