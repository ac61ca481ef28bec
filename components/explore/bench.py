"""The part of Explore that follows the keyboard: the boxes, the tokens, the findings and the open tab."""

from typing import Literal

import streamlit as st

from components import notices, workspace
from components.bounded_cache import BoundedCache
from components.browser import session_token
from components.explore.tabs import open_split_tab, tabs
from components.live_text import live_text
from components.token_view import MOST_DRAWN, token_view
from tokenloupe import TokenloupeError
from tokenloupe.explaining.strip import line_length
from tokenloupe.inspection import Inspection
from tokenloupe.tokenizer import Tokenizer

# Scrolling a long text must not tokenize it again. A position takes about 200 bytes.
_long_results: BoundedCache[tuple[object, Inspection]] = BoundedCache(1_000_000)


@st.fragment
def bench(tokenizer: Tokenizer | None) -> None:
    state = workspace.current()
    steps: dict[Literal["escapes", "words"], bool] = {
        "escapes": state.escapes,
        "words": state.settings.is_split_into_words,
    }
    reading = tuple(step for step, is_on in steps.items() if is_on)
    first, second = st.columns(2)
    with first:
        live_text("Text", key="text", placeholder="Type or paste a text", reading=reading)
    with second:
        live_text("Second text", key="pair", placeholder="Optional: makes a sentence pair", reading=reading)
    if tokenizer is None:
        return
    try:
        result = _inspect(tokenizer, state)
    except TokenloupeError as error:
        notices.error(error, key="encoding_error")
        return
    selection = token_view(
        result,
        key="tokens",
        boxes=workspace.BOXES,
        colour_by=state.colour_by,
        view=state.view,
        on_explain=open_split_tab,
    )
    notices.findings(result.findings, key="findings", boxes=workspace.BOXES)
    tabs(result, selection)


def _inspect(tokenizer: Tokenizer, state: workspace.Workspace) -> Inspection:
    inputs, visitor = state.inputs(), session_token()
    call = (tokenizer, inputs, state.settings)
    if (cached := _long_results.get(visitor)) and cached[0] == call:
        return cached[1]
    _long_results.discard(visitor)
    result = tokenizer.inspect(*inputs, **state.settings.changed())
    if (positions := sum(map(line_length, result.rows))) > MOST_DRAWN:
        _long_results.put(visitor, (call, result), positions)
    return result
