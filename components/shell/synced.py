"""Tie a Streamlit widget to a value that lives elsewhere, and that links, examples and fixes also change."""

from collections.abc import Callable
from typing import Any

import streamlit as st


def synced(name: str, value: object, store: Callable[[Any], None]) -> dict[str, Any]:
    """Keyword arguments for a widget that shows `value` and passes each change to `store`."""
    key = f"synced_{name}"
    # Writing an unchanged value would throw away what the visitor is still typing into the widget.
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    return {"key": key, "on_change": lambda: store(st.session_state[key])}
