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
    """What the browser handed back. Each is checked when its page first asks for it."""
    address: dict[str, str] = field(default_factory=dict)
    """The parameters in the address bar."""
    page: str = ""
    shown_controls: set[str] = field(default_factory=set)
    """The keys of the controls that the last finished run left on this page. See synced.py."""
    drawn_controls: set[str] = field(default_factory=set)
    """The keys of those that the current run has drawn so far."""
    drawers: dict[str, Callable[[], None]] = field(default_factory=dict)
    """The functions that draw the part of the open page that follows the keyboard. See live.py."""
    next_drawers: dict[str, Callable[[], None]] = field(default_factory=dict)
    """Those that the current run has handed over so far."""
    sent: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The values that the widgets of that part have sent."""
    download: Download | None = None
    notify: Callable[[], None] = lambda: None
    """Has the channel send whatever changed."""
    drawing: Future[bytes] | None = None
    """The channel's reply that is being drawn."""
    hang_up: Callable[[], None] = lambda: None


_visits: WeakValueDictionary[str, Visit] = WeakValueDictionary()
_outside_a_run: ContextVar[Visit | None] = ContextVar("visit", default=None)
boxes_read: ContextVar[dict[str, Box] | None] = ContextVar("boxes_read", default=None)
"""Where `get_text` notes each box that a live drawing depends on."""


def current() -> Visit:
    """The visit being served. It ends with Streamlit's session."""
    if visit := _outside_a_run.get():
        return visit
    if "visit" not in st.session_state:
        st.session_state["visit"] = begin()
    found: Visit = st.session_state["visit"]
    return found


def is_in_a_run() -> bool:
    """False while the live channel draws, or calls a widget's callback."""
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
