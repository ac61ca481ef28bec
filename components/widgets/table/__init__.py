"""A read-only table of any length that sends only the lines in view, so it is cheap to redraw on every keystroke."""

from collections.abc import Callable, Mapping, Sequence

from components.shell.browser import declare, ignore
from tokenloupe.core.pieces import show_characters

_mount = declare(__file__)
slot = _mount.slot
_LINES_SENT = 32
_MAX_CHARACTERS = 80


def table(total: int, read: Callable[[int, int], Mapping[str, Sequence[object]]], *, key: str, label: str) -> None:
    """`read(start, stop)` gives those lines as columns. The browser asks for others as it scrolls."""
    wanted = _mount.sent(key).get("start")
    start = max(0, min(wanted if isinstance(wanted, int) else 0, total - _LINES_SENT))
    lines = read(start, start + _LINES_SENT)
    columns = {name: [_shown(one) if isinstance(one, str) else one for one in cells] for name, cells in lines.items()}
    _mount(key=key, data={"label": label, "total": total, "start": start, "columns": columns}, on_start_change=ignore)


def _shown(text: str) -> str:
    return show_characters(text) if len(text) <= _MAX_CHARACTERS else f"{show_characters(text[:_MAX_CHARACTERS])}…"
