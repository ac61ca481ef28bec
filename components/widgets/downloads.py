"""A download that is always of the current state.

Streamlit's own button serves what the run before the click made, which is out of date straight after typing. This one
makes the file in the run that the click starts, and the live channel has the browser fetch it.
"""

from collections.abc import Callable
from typing import Any

import streamlit as st

from components.shell.state import visit
from components.widgets import notices


def download_button(label: str, make: Callable[[], str | bytes], name: str, mime: str, **button: Any) -> None:
    """Further arguments go to `st.button`."""
    if st.button(label, **button):
        with notices.catching(f"download_error_{name}"):
            content, own = make(), visit.current()
            own.download = visit.Download(name, mime, content.encode() if isinstance(content, str) else content)
            own.notify()
