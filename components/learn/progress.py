"""The learner's progress. The browser keeps it, and takes one change at a time, so that several tabs add up."""

import secrets
from datetime import date
from typing import Any

import streamlit as st

from components.shell import visit
from components.shell.browser import declare, ignore
from components.shell.state.learn import LearnState
from components.widgets.downloads import download_button
from tokenloupe.learning.course import Course
from tokenloupe.learning.progress import FORMAT_VERSION, MAX_ENTRIES, Entry, Progress

_mount = declare(__file__)
_KEY = "progress"


def current() -> Progress:
    """What the browser last reported, with the changes that it has yet to confirm."""
    state, report = LearnState.current(), _report()
    confirmed = [change["id"] for change in state.unstored]
    if report.get("applied") in confirmed:
        state.unstored = state.unstored[confirmed.index(report["applied"]) + 1 :]
    entries = list(report["entries"]) if isinstance(report.get("entries"), list) else []
    for change in state.unstored:
        entries = [*entries, change["entry"]] if change["entry"] else []
    return Progress(entries)


def record(entry: Entry | None) -> None:
    """None clears everything."""
    change = {"id": secrets.token_hex(6), "entry": entry and entry.model_dump(mode="json")}
    LearnState.current().unstored.append(change)


def store() -> None:
    """Hand the changes to the browser. This also scrolls a newly opened lesson or set to its top."""
    state = LearnState.current()
    data = {
        "version": FORMAT_VERSION,
        "maxEntries": MAX_ENTRIES,
        "changes": state.unstored,
        "visit": visit.current().token,
        "lesson": state.lesson,
        "seed": state.seed,
    }
    _mount(key=_KEY, data=data, on_report_change=ignore)


def progress_menu(course: Course, progress: Progress) -> None:
    state, menu = LearnState.current(), st.popover("My progress", width="stretch", key="my_progress", on_change="rerun")
    if not menu.open:
        return
    with menu:
        st.markdown(f"**{len(progress)}** tried, **{progress.right}** right at the first try")
        st.markdown("● right at the first try  \n◐ right after a hint  \n× the answer was shown")
        if _report().get("isUnkept"):
            st.warning("This browser keeps nothing, so download your summary before you reload or close the tab.")
        else:
            st.caption("It stays in this browser, and the server keeps no record.")
        st.text_input("Your name, for the summary", max_chars=100, **state.bind("student"))
        with st.container(horizontal=True):
            download_button(
                "Download summary",
                lambda: progress.summary(course, state.student, date.today()),
                "tokenloupe-progress.txt",
                "text/plain; charset=utf-8",
            )
            if st.button("Clear progress", disabled=not progress):
                st.button("Yes, forget every answer", type="primary", on_click=record, args=(None,))


def _report() -> dict[str, Any]:
    report = _mount.sent(_KEY).get("report")
    return report if isinstance(report, dict) else {}
