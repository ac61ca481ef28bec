"""The way from a lesson into a full page, with what the learner typed."""

from collections.abc import Sequence
from contextlib import suppress

import streamlit as st

from components.batch import inputs
from components.build import bench
from components.learn.stand import Stand
from components.shell import frame
from components.shell.state import workspace
from components.widgets import picker
from components.widgets.live_text import get_text
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.learning.figures import Figures

_ONE_TEXT = ("tokens", "word_split", "decoding", "answer_span")
# Early lessons hide these to keep things simple, and they should not stay hidden on other pages.
_SHOW_EVERYTHING = {"add_special_tokens": True, "return_token_type_ids": None}


def onward_view(figures: Figures, stands: Sequence[Stand]) -> None:
    onward = figures.lesson.onward
    st.markdown(figures.fill(onward.text))
    if not st.button(f"Open {onward.page}", icon=":material/open_in_full:"):
        return
    state = workspace.current()
    with suppress(TokenloupeError):
        picker.get(figures.lesson.checkpoint)
        state.switch_to(figures.lesson.checkpoint)
    for stand in stands:
        if stand.exhibit.kind in _ONE_TEXT:
            state.set_texts(stand.text, stand.pair)
            state.settings = stand.settings.updated(_SHOW_EVERYTHING)
        elif stand.exhibit.kind in ("batch", "masking") and onward.page == "Batch":
            inputs.set_rows(stand.text)
            state.settings = stand.settings
        elif stand.exhibit.kind in ("audit", "loader") and onward.page == "Dataset":
            state.settings = stand.settings
        elif stand.exhibit.kind == "leak" and onward.page == "Build":
            bench.current().training = get_text(f"{stand.key}_train", "\n".join(stand.exhibit.train))
            bench.current().held_out = stand.text
    st.switch_page(frame.page(onward.page))
