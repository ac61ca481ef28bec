"""The few controls that stay while presenting."""

import streamlit as st

from components.explore import kinds
from components.shell.state import workspace
from components.shell.state.explore import ExploreState
from components.shell.state.synced import synced
from components.widgets import max_length

_HIDDEN = {"input_ids": "Hide IDs", "masks": "Hide masks"}


def presenting_bar() -> None:
    state, explore = workspace.current(), ExploreState.current()
    with st.container(horizontal=True, vertical_alignment="center", gap="medium", key="presenting_bar"):
        if "Split" in kinds.current().tabs:
            st.segmented_control(
                "Show",
                ["Tokens", "Split"],
                required=True,
                label_visibility="collapsed",
                **synced(
                    "presented",
                    "Split" if explore.tab == "Split" else "Tokens",
                    lambda shown: setattr(explore, "tab", "Split" if shown == "Split" else "Table"),
                ),
            )
        if shows_split():
            return
        st.pills(
            "Hide",
            list(_HIDDEN),
            selection_mode="multi",
            format_func=_HIDDEN.__getitem__,
            label_visibility="collapsed",
            **state.bind("hidden"),
        )
        if not kinds.current().settings_box:
            with st.container(width=420):
                max_length.slot("max_length")


def shows_split() -> bool:
    state = workspace.current()
    return state.present and ExploreState.current().tab == "Split" and "Split" in kinds.current().tabs
