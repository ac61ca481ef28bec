"""Draw a lesson's exhibit, of whichever kind."""

from collections.abc import Callable

import streamlit as st

from components.learn import data_exhibits, text_exhibits
from components.learn.stand import Stand
from components.shell import frame
from components.widgets import notices
from tokenloupe.core.errors import TokenloupeError

KINDS: dict[str, Callable[[Stand], None]] = {
    "tokens": text_exhibits.tokens,
    "word_split": text_exhibits.word_split,
    "decoding": text_exhibits.decoding,
    "answer_span": text_exhibits.answer_span,
    "word_labels": text_exhibits.word_labels,
    "speed": text_exhibits.speed,
    "batch": data_exhibits.batch,
    "masking": data_exhibits.masking,
    "leak": data_exhibits.leak,
    "duplicates": data_exhibits.duplicates,
    "audit": data_exhibits.audit,
    "loader": data_exhibits.loader,
}


@frame.fragment
def exhibit_view(stand: Stand, invitation: str) -> None:
    with st.container(border=True):
        if invitation:
            st.markdown(f"**Try it.** {invitation}")
        try:
            KINDS[stand.exhibit.kind](stand)
        except TokenloupeError as error:
            notices.error(error, key=f"{stand.key}_error", on_fix=stand.apply)
