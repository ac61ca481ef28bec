"""Tie a Streamlit widget to a value that lives elsewhere, and that links, examples and fixes also change."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from components.shell.internals import is_mounted
from components.shell.state import visit


def synced(name: str, value: object, store: Callable[[Any], None], group: str = "synced") -> dict[str, Any]:
    """Keyword arguments for a widget that shows `value` and passes each change to `store`.

    Inside a popover or an expander, draw it only while that is open: a hidden widget never gets its value.
    """
    key, own = f"{group}_{name}", visit.current()
    # A widget that is new to the browser starts at its default, whatever the session holds under its key. One that is
    # there already is left alone, because a write would throw away what the visitor is still typing into it.
    # Both tests are needed: just after a change of page, the browser can still report the old page's widget.
    is_there = key in own.shown_controls and is_mounted(key)
    if not is_there or key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    own.drawn_controls.add(key)
    return {"key": key, "on_change": lambda: store(st.session_state[key])}


def action(key: str, act: Callable[[Any], None], event: str = "on_click") -> dict[str, Any]:
    """Keyword arguments for a widget whose value matters only as it is chosen, such as a menu's."""
    return {"key": key, event: lambda: act(st.session_state[key])}
