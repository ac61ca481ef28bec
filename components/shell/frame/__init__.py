"""What surrounds every page: the navigation, the title and Start over.

The frame also draws one widget, bridge.js. It connects the live channel, and starts these scripts:

    banner.js       Says when the page is out of date, or the browser cannot keep a visitor's work.
    downloads.js    Saves the file that a download button made.
    hash_links.js   Opens a link whose parameters come after a #.
    held_clicks.js  Keeps a click from overtaking the edit before it.
    presenting.js   Handles a presenter's keys. presenting.css has the styles for presenting.
    undo.js         Shows the Undo button, and handles Ctrl+Z.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import ParamSpec

import streamlit as st

from components.shell import live
from components.shell.live.browser import declare, ignore
from components.shell.state import links, visit
from components.shell.state.workspace import Workspace
from tokenloupe.loading.catalog import model_name

P = ParamSpec("P")

_HERE = Path(__file__).parent
_PAGES = _HERE.parents[2] / "pages"
_TITLES = ("Explore", "Batch", "Compare", "Dataset", "Tokenizer", "Build", "Learn")
_WITHOUT_A_PICKER = ("Build", "Learn")

_bridge = declare(str(_HERE / "bridge.js"))


@contextmanager
def around_page() -> Iterator[st.Page]:
    """Draw the frame, and yield the page that the visitor chose, for the caller to run inside it."""
    st.set_page_config(page_title="Tokenloupe", page_icon="🔍", layout="wide", initial_sidebar_state=280)
    chosen = st.navigation([page(title) for title in _TITLES], position="top")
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
    # The bridge is drawn last. It makes the browser send its saved state, which this run could otherwise overwrite.
    data = {"visit": own.token, "startsOver": _start_over_menu(), "presents": Workspace.current().present}
    checkpoint = None if chosen.title in _WITHOUT_A_PICKER else model_name(Workspace.current().checkpoint or "")
    data |= {"page": chosen.title, "checkpoint": checkpoint}
    with bridge:
        _bridge(key="bridge_values", data=data, on_run_change=ignore, on_escape_change=_stop_presenting)
    # These are shared and not copied, so that what a fragment adds before the next full run takes effect at once.
    own.shown_controls, own.drawers = own.drawn_controls, own.next_drawers
    own.notify()


def fragment(function: Callable[P, None]) -> Callable[P, None]:
    """Make a function an `st.fragment`, which a click inside it runs without the rest of the page.

    Afterwards the live channel draws the whole page again, and updates the browser's copy of the state.
    """

    @wraps(function)
    def draw(*arguments: P.args, **keywords: P.kwargs) -> None:
        drawn_with: set[str] = set()

        @st.fragment
        @wraps(function)
        def run() -> None:
            with live.replacing(drawn_with):
                function(*arguments, **keywords)
            visit.current().notify()

        run()

    return draw


def page(title: str) -> st.Page:
    """Return a page for `st.page_link` or `st.switch_page`. The visitor keeps their checkpoint, text and settings."""
    return st.Page(_PAGES / f"{title.lower()}.py", title=title, url_path=title.lower(), default=title == _TITLES[0])


def _stop_presenting() -> None:
    Workspace.current().present = False


def _start_over_menu() -> bool:
    """Draw the Start over menu, and return whether the visitor has just confirmed it."""
    menu = st.sidebar.popover("Start over", type="tertiary", key="start_over", on_change="rerun")
    if not menu.open:
        return False
    menu.text("This tab keeps your texts and choices. Starting over clears them on every page, with your uploads.")
    return menu.button("Clear everything", type="primary")
