"""The tabs under the tokens. Only the open one is computed."""

from collections.abc import Callable

import streamlit as st

from components import notices
from components.explore.align_tab import align_tab
from components.explore.chat_tab import chat_tab
from components.explore.decode_tab import decode_tab
from components.explore.pipeline_tab import pipeline_tab
from components.explore.split_tab import split_tab
from components.explore.table_tab import table_tab
from components.token_view import Selection
from tokenloupe import TokenloupeError
from tokenloupe.inspection import Inspection

_KEY = "explore_tab"
_LONGEST_SHOWN_CODE = 20_000


def tabs(result: Inspection, selection: Selection | None) -> None:
    contents: dict[str, Callable[[], None]] = {
        "Table": lambda: table_tab(result),
        "Pipeline": lambda: pipeline_tab(result),
        "Split": lambda: split_tab(result, selection),
        "Decode": lambda: decode_tab(result),
        "Align": lambda: align_tab(result),
        "Chat": lambda: chat_tab(result.tokenizer),
        "Code": lambda: _code_tab(result),
    }
    for tab, draw in zip(st.tabs(list(contents), key=_KEY, on_change="rerun"), contents.values(), strict=True):
        if tab.open:
            with tab:
                try:
                    draw()
                except TokenloupeError as error:
                    notices.error(error, key="tab_error")


def open_split_tab() -> None:
    st.session_state[_KEY] = "Split"


def _code_tab(result: Inspection) -> None:
    snippet = result.snippet
    if len(snippet) <= _LONGEST_SHOWN_CODE:
        st.caption("This needs only transformers, and gives the result above.")
        st.code(snippet, language="python", wrap_lines=True)
    else:
        st.caption("The code holds your text, which is too long to show here.")
        st.download_button("Download the code", snippet, "tokenize_text.py", on_click="ignore")
