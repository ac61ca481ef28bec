"""What is in this tokenizer? Can I load, change and save my own?"""

import streamlit as st

from components.tokenizer.editing_view import editing_view
from components.tokenizer.facts_view import facts_view
from components.tokenizer.saving_view import saving_view
from components.tokenizer.upload_view import upload_view
from components.tokenizer.vocabulary_view import vocabulary_view
from components.widgets import notices, picker
from tokenloupe.core.errors import TokenloupeError

VIEWS = {"Facts": facts_view, "Vocabulary": vocabulary_view, "Add tokens": editing_view, "Save": saving_view}
UPLOAD = "Load your own"
TABS = (*VIEWS, UPLOAD)

tokenizer = picker.picker()
for name, tab in zip(TABS, st.tabs(TABS, key="tokenizer_tab", on_change="rerun"), strict=True):
    if tab.open:
        with tab:
            try:
                if name == UPLOAD:
                    upload_view()
                elif tokenizer:
                    VIEWS[name](tokenizer)
            except TokenloupeError as error:
                notices.error(error, key="tokenizer_error")
