"""Presenting: no chrome and large type, for a projector. presenting.css in the shell has the look."""

import streamlit as st

from components.shell.state import workspace


def present_button() -> None:
    """The frame draws the way back."""
    if not workspace.current().present:
        st.button("Present", type="tertiary", on_click=lambda: setattr(workspace.current(), "present", True))
