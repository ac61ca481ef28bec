"""All that the server holds for one browser tab. Streamlit's runs and the live channel both work on it."""

import secrets
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakValueDictionary

import streamlit as st
from pydantic import BaseModel

from components.shell.state.boxes import Box, Boxes


@dataclass(frozen=True)
class Download:
    name: str
    mime: str
    content: bytes
    token: str = field(default_factory=secrets.token_urlsafe)


@dataclass(eq=False)
class Visit:
    token: str = field(default_factory=secrets.token_urlsafe)
    """The secret with which this tab's browser opens the channel."""
    boxes: Boxes = field(default_factory=Boxes)
    states: dict[str, BaseModel] = field(default_factory=dict)
    saved_states: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The saved state objects that the browser sent back. Each is checked when a page first asks for it."""
    address: dict[str, str] = field(default_factory=dict)
    """The parameters in the address bar."""
    page: str = ""
    shown_controls: set[str] = field(default_factory=set)
    """The keys of the controls that the last finished run left on this page. See synced.py."""
    drawn_controls: set[str] = field(default_factory=set)
    """The keys of the controls that the current run has drawn so far."""
    drawers: dict[str, Callable[[], None]] = field(default_factory=dict)
    """The functions that the open page gave to `live.draw_with`, which redraw it at each keystroke."""
    next_drawers: dict[str, Callable[[], None]] = field(default_factory=dict)
    """The functions that the current run has given so far. They become `drawers` when it ends."""
    sent: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The values that widgets have sent over the live channel, by slot and then by name."""
    download: Download | None = None
    notify: Callable[[], None] = lambda: None
    """A function that makes the live channel redraw the page and send what changed."""
    drawing: Future[bytes] | None = None
    """The live channel's reply that a thread is drawing."""
    hang_up: Callable[[], None] = lambda: None
    """A function that closes the live channel's connection, when a newer one takes over."""


_visits: WeakValueDictionary[str, Visit] = WeakValueDictionary()
_outside_a_run: ContextVar[Visit | None] = ContextVar("visit", default=None)
boxes_read: ContextVar[dict[str, Box] | None] = ContextVar("boxes_read", default=None)
"""Where `get_text` notes each box that a live drawing depends on."""


def current() -> Visit:
    """Return the visit that is being served. Streamlit's session holds it, so the two end together."""
    if visit := _outside_a_run.get():
        return visit
    if "visit" not in st.session_state:
        st.session_state["visit"] = begin()
    found: Visit = st.session_state["visit"]
    return found


def is_in_a_run() -> bool:
    """Tell whether Streamlit is running this code, and not the live channel for a drawing or a widget's callback."""
    return _outside_a_run.get() is None


def begin() -> Visit:
    visit = Visit()
    _visits[visit.token] = visit
    return visit


def find(token: str) -> Visit | None:
    return _visits.get(token)


@contextmanager
def serving(visit: Visit) -> Iterator[None]:
    """Make `current` work outside a Streamlit run."""
    entered = _outside_a_run.set(visit)
    try:
        yield
    finally:
        _outside_a_run.reset(entered)


def get_text(key: str, initial: str = "") -> str:
    box = current().boxes.get(key, initial)
    if (read := boxes_read.get()) is not None:
        read.setdefault(key, box)
    return box.text


def set_text(key: str, text: str) -> None:
    current().boxes.write(key, text)
