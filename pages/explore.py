"""What does the model receive for this text or pair, and why?"""

import streamlit as st

from components import checkpoints, frame, links, notices, settings_panel, workspace
from components.live_text import live_text
from components.token_view import token_view
from tokenloupe import TokenloupeError

frame.enter()
state = workspace.current()
tokenizer = checkpoints.picker()
links.show_problems()
if tokenizer:
    with st.sidebar:
        settings_panel.truncation_controls(tokenizer)
        settings_panel.padding_controls(tokenizer)
        with st.expander("More settings"):
            settings_panel.token_controls(tokenizer)
a, b = st.columns(2)
with a:
    live_text("Text", key="text")
with b:
    live_text("Second text", key="pair")
if tokenizer:
    try:
        result = tokenizer.inspect(*state.inputs(), **state.settings.changed())
        token_view(result, key="tokens", boxes=workspace.BOXES)
    except TokenloupeError as error:
        notices.error(error, key="error")
