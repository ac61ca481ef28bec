"""Errors, findings and notes, as literal text. Streamlit's own alerts would read users' text as Markdown."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

import streamlit as st

from components.shell import live
from components.shell.live.browser import declare, ignore
from components.shell.state import workspace
from components.shell.state.history import undoable
from components.widgets.box_places import Boxes, box_place
from tokenloupe.core.errors import Fix, TokenloupeError
from tokenloupe.core.failures import report_failure
from tokenloupe.core.messages import Message
from tokenloupe.encoding.result import Encoded
from tokenloupe.findings.finding import Badge, Finding, Place

_mount = declare(__file__)
slot = _mount.slot

DISMISS = Fix("Dismiss", {})
Tone = Literal["info", "success", "warning", "error", "note", "remark", "summary"]


@dataclass(frozen=True)
class Notice:
    headline: str
    detail: str = ""
    tone: Tone = "warning"
    """Notes are folded together. A summary is plain text, and a remark is small print."""
    fixes: Sequence[Fix] = ()
    badges: Sequence[Badge] = ()
    places: Sequence[Place] = ()
    code: str = ""


def show(
    items: Sequence[Notice],
    *,
    key: str,
    boxes: Boxes = (),
    result: Encoded | None = None,
    on_fix: Callable[[Fix], None] | None = None,
    signals_from_below: bool = False,
) -> Fix | None:
    """Draw notices, and return the fix that was just clicked. Pointing at one marks its places in `boxes`.

    With `on_fix`, the fix goes there instead, and the whole page runs again. With `signals_from_below`, an error or a
    warning that lies below the screen gets a sign at the screen's edge.
    """
    offered = [fix for item in items for fix in item.fixes]
    drawn = [
        {
            "headline": item.headline,
            "detail": item.detail,
            "tone": item.tone,
            "code": item.code,
            "fixes": [fix.label for fix in item.fixes],
            "fixKeys": [_key(fix, offered) for fix in item.fixes],
            "badges": [vars(badge) for badge in item.badges],
            "places": list(filter(None, (box_place(place, boxes, result) for place in item.places))),
        }
        for item in items
    ]
    data = {"notices": drawn, "signalsFromBelow": signals_from_below}
    fixes, sent = {_key(fix, offered): fix for fix in offered}, _mount.reader(key)

    def apply() -> None:
        if on_fix and (fix := fixes.get(str(sent().get("fix")))):
            with undoable(fix.label):
                on_fix(fix)

    if live.drawing.get():
        _mount(key=key, data=data, on_fix_change=apply)
        return None
    clicked = fixes.get(str(_mount(key=key, data=data, on_fix_change=ignore).get("fix")))
    if clicked and on_fix:
        with undoable(clicked.label):
            on_fix(clicked)
        st.rerun()
    return clicked


def note(headline: str, detail: str = "", *, key: str) -> None:
    show([Notice(headline, detail, "info")], key=key)


def error(failure: TokenloupeError, *, key: str, on_fix: Callable[[Fix], None] | None = None) -> None:
    """A clicked fix goes to `on_fix`, or else to the workspace."""
    show([of_message(failure.message, "error", failure.fixes)], key=key, on_fix=on_fix or _apply_to_workspace)


def of_message(message: Message, tone: Tone, fixes: Sequence[Fix] = ()) -> Notice:
    return Notice(message.headline, message.detail, tone, fixes)


def of_finding(one: Finding) -> Notice:
    return Notice(one.headline, one.detail, one.severity, one.fixes, one.badges, one.places, one.code)


@contextmanager
def catching(key: str, on_fix: Callable[[Fix], None] | None = None) -> Iterator[None]:
    """Show a failure in place of the rest of the block. An unexpected one is logged, and owned as ours."""
    try:
        yield
    except TokenloupeError as failure:
        error(failure, key=key, on_fix=on_fix)
    except Exception as failure:
        error(report_failure(failure), key=key)


def _key(fix: Fix, offered: Sequence[Fix]) -> str:
    """Name a fix for the browser, which sends that name back when the fix is clicked.

    Typing can change the notices while a click is on its way, so a fix's place in the list would not do. Its label
    lasts through that. Where different fixes share a label, the name also depends on what each one changes.
    """
    is_shared = any(other.label == fix.label and other != fix for other in offered)
    return f"{fix.label} {hash(repr(fix))}" if is_shared else fix.label


def _apply_to_workspace(fix: Fix) -> None:
    workspace.current().apply(fix)
