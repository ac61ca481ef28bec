"""Where do these tokenizers, or these two texts, differ?"""

from typing import get_args

import streamlit as st

from components.compare.contract_view import contract_view
from components.compare.texts_view import texts_view
from components.compare.tokenizers_view import tokenizers_view
from components.shell.state.compare import CompareState, Tab
from components.widgets import notices, picker
from components.widgets.own_tokenizers import own_tokenizers

VIEWS = {"Side by side": tokenizers_view, "Two texts": texts_view, "Can one replace the other?": contract_view}
TABS = get_args(Tab)

state, tokenizer = CompareState.current(), picker.picker()
with st.tabs(TABS, **state.bind("tab"))[TABS.index(state.tab)], notices.catching("compare_error"):
    VIEWS[state.tab](tokenizer)
own_tokenizers()
