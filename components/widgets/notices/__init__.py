"""Errors, findings and notes, as literal text. Streamlit's own alerts would read users' text as Markdown."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import streamlit as st

from components.shell import workspace
from components.shell.browser import declare, ignore
from tokenloupe.core.errors import Fix, TokenloupeError
from tokenloupe.findings.finding import Badge, Finding, Place

_mount = declare(__file__)
slot = _mount.slot

DISMISS = Fix("Dismiss", {})


@dataclass(frozen=True)
class Notice:
    headline: str
    detail: str = ""
    tone: Literal["info", "success", "warning", "error"] = "warning"
    fixes: Sequence[Fix] = ()
    badges: Sequence[Badge] = ()
    places: Sequence[Place] = ()
    code: str = ""


def show(items: Sequence[Notice], *, key: str, boxes: Sequence[str] = ()) -> Fix | None:
    """Draw notices, and return the fix that was just clicked. Pointing at one marks its places in `boxes`."""
    data = [
        {
            "headline": item.headline,
            "detail": item.detail,
            "tone": item.tone,
            "code": item.code,
            "fixes": [fix.label for fix in item.fixes],
            "badges": [vars(badge) for badge in item.badges],
            "places": [
                {"box": boxes[place.sequence_id], "start": place.start, "end": place.end}
                for place in item.places
                if place.sequence_id < len(boxes)
            ],
        }
        for item in items
    ]
    clicked = _mount(key=key, data={"notices": data}, on_fix_change=ignore).get("fix")
    return next((fix for item in items for fix in item.fixes if fix.label == clicked), None)


def note(headline: str, detail: str = "", *, key: str) -> None:
    show([Notice(headline, detail, "info")], key=key)


def error(failure: TokenloupeError, *, key: str, on_fix: Callable[[Fix], None] | None = None) -> None:
    """A clicked fix goes to `on_fix`, or else to the workspace."""
    cause, stop, rest = str(failure).partition(". ")
    _apply(show([Notice(cause + stop.strip(), rest, "error", failure.fixes)], key=key), on_fix)


def findings(
    found: Sequence[Finding], *, key: str, boxes: Sequence[str] = (), on_fix: Callable[[Fix], None] | None = None
) -> None:
    """A clicked fix goes to `on_fix`, or else to the workspace."""
    items = [Notice(one.headline, one.detail, "warning", one.fixes, one.badges, one.places, one.code) for one in found]
    _apply(show(items, key=key, boxes=boxes), on_fix)


def _apply(fix: Fix | None, on_fix: Callable[[Fix], None] | None) -> None:
    if fix:
        (on_fix or workspace.current().apply)(fix)
        st.rerun()
