"""Where do these tokenizers, or these two texts, differ?"""

import streamlit as st

from components.compare.contract_view import contract_view
from components.compare.texts_view import texts_view
from components.compare.tokenizers_view import tokenizers_view
from components.widgets import notices, picker
from tokenloupe.core.errors import TokenloupeError

VIEWS = {"Side by side": tokenizers_view, "Two texts": texts_view, "Can one replace the other?": contract_view}

tokenizer = picker.picker()
for view, tab in zip(VIEWS.values(), st.tabs(list(VIEWS), key="compare_tab", on_change="rerun"), strict=True):
    if tab.open:
        with tab:
            try:
                view(tokenizer)
            except TokenloupeError as error:
                notices.error(error, key="compare_error")
