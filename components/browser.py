"""Declare a component that runs in the browser."""

import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Any

import streamlit as st

_HELPERS = Path(__file__).with_suffix(".js")


def declare(module_file: str, *scripts: str) -> Callable[..., Any]:
    """The component whose .js and .css lie beside a module: `_mount = declare(__file__)`.

    There is no build step, so browser.js and any further `scripts` are joined in front of the component's own.
    Components share the page's DOM and the colours in frame.css, so their class names start with `tl-`.
    """
    path = Path(module_file)
    sources = [_HELPERS, *(path.with_name(script) for script in scripts), path.with_suffix(".js")]
    style = path.with_suffix(".css")
    return st.components.v2.component(
        f"tokenloupe_{path.parent.name}_{path.stem}",
        js="\n".join(source.read_text(encoding="utf-8") for source in sources),
        css=style.read_text(encoding="utf-8") if style.exists() else None,
        isolate_styles=False,
    )


def ignore() -> None:
    """The callback for a value that is read from the component's result. Streamlit wants one for each."""


def session_token() -> str:
    """Differs for each visit, and after a restart of the server, which is how the browser notices one."""
    if "session_token" not in st.session_state:
        st.session_state["session_token"] = secrets.token_hex(8)
    return str(st.session_state["session_token"])
