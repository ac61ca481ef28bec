"""A multi-line box that reaches Python on every keystroke, and whose text outlives it. See state/boxes.py."""

from typing import Literal

from components.shell.live.browser import declare
from components.shell.state import visit
from components.shell.state.visit import get_text, set_text

__all__ = ["Reading", "get_text", "live_text", "set_text"]

Reading = tuple[Literal["escapes", "words"], ...]

_mount = declare(__file__)
# A longer text comes over the live channel only, and only once.
_MAX_SENT_WITH_A_RUN = 20_000


def live_text(
    label: str,
    *,
    key: str,
    initial: str = "",
    placeholder: str = "",
    rows: int = 3,
    reading: Reading = (),
    is_one_line: bool = False,
    shows_label: bool = True,
    is_code: bool = False,
) -> str:
    """Draw the box and return its text. Typing starts no run, so draw its effect in a live panel.

    Give `key` to `token_view(boxes=...)` to link the two by pointing; `reading` says what happens to the text on
    its way to the tokenizer. With `is_one_line`, Enter does nothing, as in a search box.
    """
    own = visit.current()
    box = own.boxes.get(key, initial)
    data = {
        "key": key,
        "label": label,
        "showsLabel": shows_label,
        "isCode": is_code,
        "placeholder": placeholder,
        "rows": rows,
        "reading": reading,
        "visit": own.token,
        "revision": box.revision,
        "text": box.text if box.is_initial or len(box.text) <= _MAX_SENT_WITH_A_RUN else None,
        "isOneLine": is_one_line,
    }
    _mount(key=f"box_{key}", data=data)
    return box.text
