"""What is in this tokenizer, and what is wrong with it? Can I load, change and save my own?"""

from typing import get_args

import streamlit as st

from components.shell.state.tokenizer import Tab, TokenizerState
from components.tokenizer.check_view import check_command, check_view
from components.tokenizer.editing_view import editing_view
from components.tokenizer.facts_view import facts_view
from components.tokenizer.saving_view import saving_view
from components.tokenizer.upload_view import upload_view
from components.tokenizer.vocabulary_view import vocabulary_view
from components.widgets import notices, picker
from components.widgets.own_tokenizers import own_tokenizers
from components.widgets.tab_strip import tab_strip

VIEWS = {"Facts": facts_view, "Vocabulary": vocabulary_view, "Add tokens": editing_view, "Save": saving_view}
TABS = get_args(Tab)

state, tokenizer = TokenizerState.current(), picker.picker()
own_tokenizers()
with st.container(), notices.catching("check_error"):
    if tokenizer:
        check_command(tokenizer)
        check_view(tokenizer)
strip = tab_strip(
    TABS,
    state.tab,
    key="tokenizer_tabs",
    label="Views of the tokenizer",
    on_open=lambda name: setattr(state, "tab", name),
)
with strip, notices.catching("tokenizer_error"):
    if state.tab == "Load your own":
        upload_view()
    elif tokenizer:
        VIEWS[state.tab](tokenizer)
