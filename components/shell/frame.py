"""The navigation and everything else that surrounds a page."""

from contextvars import ContextVar
from pathlib import Path

import streamlit as st

from components.shell import keeper, links
from components.widgets import notices
from tokenloupe.core.errors import TokenloupeError

_PAGES = Path(__file__).parents[2] / "pages"
_TITLES = ("Explore", "Batch", "Compare", "Dataset", "Tokenizer", "Build", "Learn")
_STYLE = f"<style>{Path(__file__).with_suffix('.css').read_text(encoding='utf-8')}</style>"
_inside = ContextVar("inside_frame", default=False)


def run() -> None:
    st.set_page_config(page_title="Tokenloupe", page_icon="🔍", layout="wide", initial_sidebar_state=280)
    current = st.navigation([page(title) for title in _TITLES], position="top")
    st.html(_STYLE)
    st.sidebar.title("Tokenloupe", anchor=False)
    links.follow_address()
    keeper.restore()
    entered = _inside.set(True)
    try:
        current.run()
    except TokenloupeError as error:
        notices.error(error, key="page_error")
    finally:
        _inside.reset(entered)
        keeper.keep()


def enter() -> None:
    """Call first in every page: on a fresh server, Streamlit runs a file in pages/ without app.py."""
    if not _inside.get():
        run()
        st.stop()


def page(title: str) -> st.Page:
    """For `st.page_link` and `st.switch_page`. The checkpoint, the text and the settings go along."""
    return st.Page(_path(title), title=title, url_path=title.lower(), default=title == _TITLES[0])


def _path(title: str) -> Path:
    return _PAGES / f"{title.lower()}.py"
