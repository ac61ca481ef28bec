"""Two texts under one tokenizer, as a token diff."""

import unicodedata
from collections.abc import Callable
from functools import partial

import streamlit as st

from components.shell.state import workspace
from components.shell.state.history import undoable
from components.shell.state.synced import synced
from components.widgets import notices
from components.widgets.columns import diff_view
from components.widgets.panel import panel
from components.widgets.shared_texts import text_box
from tokenloupe.comparing.comparison import Comparison
from tokenloupe.comparing.token_diff import diff
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.encoding import encode

_VARIANTS: dict[str, Callable[[str], str]] = {
    "Lower case": str.lower,
    "Upper case": str.upper,
    "Trailing space": lambda text: text + " ",
    "Leading space": lambda text: " " + text,
    "NFC": lambda text: unicodedata.normalize("NFC", text),
    "NFD": lambda text: unicodedata.normalize("NFD", text),
}


def texts_view(tokenizer: LoadedTokenizer | None) -> None:
    left, right = st.columns(2)
    with left:
        text_box()
    with right:
        text_box("pair")
    st.pills("Make the second text from the first", list(_VARIANTS), **synced("variant", None, _make_variant))
    panel(partial(_draw, tokenizer), key="two_texts")


def _draw(tokenizer: LoadedTokenizer | None) -> None:
    first, second = workspace.current().text, workspace.current().pair
    if not first and second is None:
        notices.note("", "Type two texts to see which tokens change.", key="no_texts")
    elif second is None:
        notices.note("", "Type a second text, or make one from the first, to see which tokens change.", key="no_second")
    elif tokenizer:
        results = [encode(tokenizer, text, add_special_tokens=False) for text in (first, second)]
        blocks = diff(*(result.rows[0].input_ids for result in results))
        notices.show([_summary(Comparison.of(*results))], key="diff_summary")
        diff_view(blocks, {"Text": tokenizer, "Second text": tokenizer}, key="text_diff", figure="two-texts")


def _make_variant(name: str | None) -> None:
    state = workspace.current()
    if name:
        with undoable(name, only_if_text_is_lost=True):
            state.set_texts(state.text, _VARIANTS[name](state.text))


def _summary(comparison: Comparison) -> notices.Notice:
    if comparison.first.texts == comparison.second.texts:
        return notices.Notice("The two texts are identical.", "NFC and NFD differ only for letters such as é.", "info")
    headline, *rest = comparison.summary
    if comparison.place is None:
        headline = "The same IDs: a model cannot tell these texts apart."
    return notices.Notice(headline, " ".join(rest), "info")
