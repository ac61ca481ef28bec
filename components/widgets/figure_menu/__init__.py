"""The Figure menu: a drawing as an SVG or PNG file, or on the clipboard."""

from collections.abc import Callable

import streamlit as st

from components.shell.browser import declare
from components.widgets import notices

_mount = declare(__file__)


def figure_menu(draw: Callable[[], str], *, key: str, name: str = "tokens") -> None:
    """`draw` returns the SVG. It runs only while the menu is open, so it is current and costs typing nothing."""
    menu = st.popover("Figure", icon=":material/image:", type="tertiary", key=key, on_change="rerun")
    if menu.open:
        with menu, notices.catching(f"{key}_error"):
            _mount(key=f"{key}_menu", data={"svg": draw(), "name": name})
