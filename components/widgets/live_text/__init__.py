"""A multi-line box that reaches Python on every keystroke.

The browser owns the text while it is being typed: Python only writes to the box through `set_text`, which is what
keeps the cursor, undo and IME input intact. The text outlives the box, so it is still there after a change of page.
"""

from dataclasses import dataclass
from typing import Literal

import streamlit as st

from components.shell.browser import declare, session_token

_mount = declare(__file__, "text_offsets.js")
_LONGEST_ECHO = 20_000


@dataclass
class _Box:
    text: str
    revision: int = 0
    """Counts Python's writes. An edit made before the browser saw the latest one is out of date."""
    last_edit: int | None = None


def live_text(
    label: str,
    *,
    key: str,
    initial: str = "",
    placeholder: str = "",
    rows: int = 3,
    reading: tuple[Literal["escapes", "words"], ...] = (),
) -> str:
    """Draw the box and return its text. Inside an `st.fragment`, typing reruns only that fragment.

    Give `key` to `token_view(boxes=...)` to link the two by pointing; `reading` says what happens to the text on
    its way to the tokenizer.
    """
    box = _box(key, initial)
    sent = _mount.reader(f"box_{key}")

    def take_edit() -> None:
        match sent().get("edit"):
            case {"text": str(text), "number": int(number), "revision": box.revision, "session": session}:
                if session == session_token():
                    box.text, box.last_edit = text, number

    browser_has_it = box.last_edit is not None and len(box.text) > _LONGEST_ECHO
    data = {
        "name": key,
        "label": label,
        "placeholder": placeholder,
        "rows": rows,
        "reading": reading,
        "session": session_token(),
        "revision": box.revision,
        "received": box.last_edit,
        "text": None if browser_has_it else box.text,
    }
    _mount(key=f"box_{key}", data=data, on_edit_change=take_edit)
    return box.text


def slot(key: str) -> None:
    _mount.slot(f"box_{key}")


def get_text(key: str, initial: str = "") -> str:
    return _box(key, initial).text


def set_text(key: str, text: str) -> None:
    """Replace a box's text. Call it in a callback, or before the box is drawn."""
    box = _box(key, text)
    if box.text != text:
        box.text, box.revision, box.last_edit = text, box.revision + 1, None


def _box(key: str, initial: str) -> _Box:
    boxes: dict[str, _Box] = st.session_state.setdefault("boxes", {})
    return boxes.setdefault(key, _Box(initial))
