"""Keep a Streamlit widget in step with a value in our state, which links, examples and fixes can also change."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from components.shell.internals import is_mounted
from components.shell.state import visit


def synced(name: str, value: object, store: Callable[[Any], None], group: str = "synced") -> dict[str, Any]:
    """Return the keyword arguments for a widget that shows `value` and passes each change to `store`.

    Inside a popover or an expander, draw the widget only while that is open: a hidden widget never gets its value.
    """
    key, own = f"{group}_{name}", visit.current()
    # A widget that is new to the browser shows its default unless this run writes its value. For one that is there
    # already, write only a changed value, because a write throws away what the visitor is still typing into it.
    # `is_mounted` is not enough: just after a change of page, the browser can still report the old page's widget.
    is_there = key in own.shown_controls and is_mounted(key)
    if not is_there or key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    own.drawn_controls.add(key)
    return {"key": key, "on_change": lambda: store(st.session_state[key])}


def action(key: str, act: Callable[[Any], None], event: str = "on_click") -> dict[str, Any]:
    """Return the keyword arguments for a widget, such as a menu, whose value goes to `act` and is not kept."""
    return {"key": key, event: lambda: act(st.session_state[key])}
