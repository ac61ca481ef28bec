"""The table of every page. Its values are literal text, whereas `st.table` would read them as Markdown."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from components.shell.live.browser import declare, ignore
from tokenloupe.core.pieces import show_characters

_mount = declare(__file__)
slot = _mount.slot
_LINES_SENT = 32
_MAX_CHARACTERS = 80


@dataclass(frozen=True)
class Share:
    """A part of a whole, from 0 to 1. It is drawn as a percentage with a bar."""

    share: float


TableValue = str | int | float | Share | tuple[str, ...] | None
"""Prose, a number, a share, pieces of code, or nothing."""


@dataclass(frozen=True)
class Table:
    title: str
    rows: Sequence[Sequence[TableValue]]
    """The first value of each row names it."""
    header: Sequence[str] = ()
    note: str = ""
    wide: bool = False
    """Whether it takes a whole line. Others stand side by side where there is room."""


def tables(items: Sequence[Table], *, key: str, side_by_side: int = 2) -> None:
    """Draw short tables whole, each under its title. A narrow page holds fewer side by side."""
    drawn = [vars(item) | {"rows": _plain(item.rows), "form": "short"} for item in items]
    _mount(key=key, data={"tables": drawn, "sideBySide": side_by_side})


def record_table(
    records: Sequence[Mapping[str, TableValue]], *, key: str, label: str, opens: bool = False
) -> int | None:
    """Draw up to about a thousand records, which the visitor can scroll and sort.

    With `opens`, each record can be clicked, and the index of the one that was just clicked is returned.
    """
    header = list(dict.fromkeys(name for record in records for name in record))
    rows = _plain([[record.get(name) for name in header] for record in records])
    data = {"title": label, "header": header, "rows": rows, "form": "records", "opens": opens}
    opened = _mount(key=key, data={"tables": [data]}, on_opened_change=ignore).get("opened")
    return opened if isinstance(opened, int) and 0 <= opened < len(records) else None


def table(total: int, read: Callable[[int, int], Mapping[str, Sequence[object]]], *, key: str, label: str) -> None:
    """Draw a table of any length. Only the lines in view are sent, so it is cheap to redraw on every keystroke.

    `read(start, stop)` gives those lines as columns. The browser asks for others as it scrolls.
    """
    wanted = _mount.sent(key).get("start")
    start = max(0, min(wanted if isinstance(wanted, int) else 0, total - _LINES_SENT))
    columns = read(start, start + _LINES_SENT)
    rows = [list(map(_exact, line)) for line in zip(*columns.values(), strict=True)]
    data = {"title": label, "header": list(columns), "rows": rows, "form": "long", "total": total, "start": start}
    _mount(key=key, data={"tables": [data]}, on_start_change=ignore)


def _plain(rows: Sequence[Sequence[TableValue]]) -> list[list[object]]:
    return [[vars(value) if isinstance(value, Share) else value for value in row] for row in rows]


def _exact(value: object) -> object:
    """A long table lists tokens, so every space and hidden character gets a sign."""
    if not isinstance(value, str):
        return value
    return show_characters(value[:_MAX_CHARACTERS]) + ("…" if len(value) > _MAX_CHARACTERS else "")
