"""The tabs of every page. Only the open one is computed, and its content is not redrawn with the row of names."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import streamlit as st

from components.shell.live.browser import declare

_mount = declare(__file__)


@contextmanager
def tab_strip(
    names: Sequence[str], current: str, *, key: str, label: str, on_open: Callable[[str], None]
) -> Iterator[None]:
    """Draw the row of tabs. The `with` block draws the content of the open one."""
    sent = _mount.reader(key)

    def open_tab() -> None:
        if (name := sent().get("open")) in names:
            on_open(str(name))

    data = {"names": names, "current": current, "label": label, "panel": f"{key}_panel"}
    _mount(key=key, data=data, on_open_change=open_tab)
    with st.container(key=f"{key}_panel"):
        yield
