"""The tabs under the tokens. Only the open one is computed."""

import streamlit as st

from components.explore.align_tab import align_tab
from components.explore.chat_tab import chat_tab
from components.explore.decode_tab import decode_tab
from components.explore.latest import latest
from components.explore.pipeline_tab import pipeline_tab
from components.explore.split_tab import split_tab
from components.explore.table_tab import table_tab
from components.shell import frame
from components.shell.state import workspace
from components.shell.state.explore import ExploreState
from components.widgets import notices
from components.widgets.tab_strip import tab_strip
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.encoding.result import Encoded
from tokenloupe.encoding.snippet import write_snippet

_NAMES = ("Table", "Pipeline", "Split", "Decode", "Align", "Chat", "Code")
_LONGEST_SHOWN_CODE = 20_000


@frame.fragment
def tabs(tokenizer: LoadedTokenizer) -> None:
    def switch(name: str) -> None:
        ExploreState.current().tab = name

    tab_strip(_NAMES, open_tab(), key="explore_tabs", label="Details", on_open=switch, follows_typing=needs_rerun())
    with st.container(key="explore_tabs_panel"):
        try:
            _draw(open_tab(), tokenizer)
        except TokenloupeError as error:
            notices.error(error, key="tab_error")


def open_tab() -> str:
    return ExploreState.current().tab


def open_split() -> None:
    ExploreState.current().tab = "Split"


def needs_rerun() -> bool:
    """Whether the open tab has to be drawn again when the text changes."""
    return open_tab() not in ("Table", "Chat")


def _draw(name: str, tokenizer: LoadedTokenizer) -> None:
    if name in ("Table", "Chat"):
        (table_tab if name == "Table" else chat_tab)(tokenizer)
        return
    try:
        result = latest().inspect(tokenizer, workspace.current())
    except TokenloupeError:
        st.caption("This needs a result. Fix the error above first.")
        return
    match name:
        case "Pipeline":
            pipeline_tab(result)
        case "Split":
            split_tab(result, latest().selection)
        case "Decode":
            decode_tab(result)
        case "Align":
            align_tab(result)
        case "Code":
            _code_tab(result)


def _code_tab(result: Encoded) -> None:
    snippet = write_snippet(result)
    if len(snippet) <= _LONGEST_SHOWN_CODE:
        st.caption("This needs only transformers, and gives the result above.")
        st.code(snippet, language="python", wrap_lines=True)
    else:
        st.caption("The code holds your text, which is too long to show here.")
        st.download_button("Download the code", snippet, "tokenize_text.py", on_click="ignore")
