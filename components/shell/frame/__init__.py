"""The navigation and everything else that surrounds a page."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, wraps
from pathlib import Path
from typing import ParamSpec

import streamlit as st

from components.shell.live.browser import declare, ignore
from components.shell.state import links, visit
from components.shell.state.workspace import Workspace
from tokenloupe.rendering import palette

P = ParamSpec("P")

_HERE = Path(__file__).parent
_PAGES = _HERE.parents[2] / "pages"
_TITLES = ("Explore", "Batch", "Compare", "Dataset", "Tokenizer", "Build", "Learn")

_bridge = declare(str(_HERE / "bridge.js"))


@contextmanager
def around_page() -> Iterator[st.Page]:
    """Draw the frame, and give the page to run inside it."""
    st.set_page_config(page_title="Tokenloupe", page_icon="🔍", layout="wide", initial_sidebar_state=280)
    chosen = st.navigation([page(title) for title in _TITLES], position="top")
    st.html(_style())
    with st.sidebar.container(gap=None, key="masthead"):
        st.title("Tokenloupe", anchor=False)
        st.caption("See what a model receives, and why")
    own, bridge = visit.current(), st.container(key="bridge")
    own.address = st.query_params.to_dict()
    links.follow_address()
    if own.page != chosen.title:
        own.page, own.drawers, own.shown_controls = chosen.title, {}, set()
    own.drawn_controls, own.next_drawers = set(), {}
    yield chosen
    if Workspace.current().present:
        st.button("Exit", icon=":material/close:", type="tertiary", key="stop_presenting", on_click=_stop_presenting)
    # Last, so that the browser hands back what it kept only once this run can no longer overwrite it.
    data = {"visit": own.token, "startsOver": _start_over_menu(), "presents": Workspace.current().present}
    with bridge:
        _bridge(key="bridge_values", data=data, on_run_change=ignore, on_escape_change=_stop_presenting)
    # Each pair is one object until the next run, so what a fragment draws meanwhile takes effect at once.
    own.shown_controls, own.drawers = own.drawn_controls, own.next_drawers
    own.notify()


def fragment(function: Callable[P, None]) -> Callable[P, None]:
    """`st.fragment`, after each run of which the browser's copy of the state is brought up to date."""

    @wraps(function)
    def saving(*arguments: P.args, **keywords: P.kwargs) -> None:
        function(*arguments, **keywords)
        visit.current().notify()

    return st.fragment(saving)


def page(title: str) -> st.Page:
    """For `st.page_link` and `st.switch_page`. The checkpoint, the text and the settings go along."""
    return st.Page(_PAGES / f"{title.lower()}.py", title=title, url_path=title.lower(), default=title == _TITLES[0])


def _stop_presenting() -> None:
    Workspace.current().present = False


def _start_over_menu() -> bool:
    menu = st.sidebar.popover("Start over", type="tertiary", key="start_over", on_change="rerun")
    if not menu.open:
        return False
    menu.text("This tab keeps your texts and choices. Starting over clears them on every page, with your uploads.")
    return menu.button("Clear everything", type="primary")


@cache
def _style() -> str:
    sheets = (_HERE / "frame.css", _HERE / "presenting.css", _HERE.parent / "internals.css")
    return f"<style>{palette.css_variables()}{''.join(sheet.read_text(encoding='utf-8') for sheet in sheets)}</style>"
