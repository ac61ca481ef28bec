"""Update several components with one message.

Every element of a run costs Streamlit time on the server and a React pass in the browser, and that outweighs
tokenizing. So the components on the typing path are drawn once, as empty slots, and each keystroke reruns a fragment
with a single invisible element that carries the data of them all:

    live_text.slot("text")

    @st.fragment
    def typing():
        with relay("typing"):
            live_text("Text", key="text")
"""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import orjson
import streamlit as st

from components.shell.browser import Bundle, collecting, declare, stamped

_component = declare(__file__)


@contextmanager
def relay(key: str, *, after_change: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Components called inside go to their slots. A slot that gets nothing is hidden. A page has one relay at most."""
    bundle = Bundle(key, st.session_state.get(key, {}))
    entered = collecting.set(bundle)
    try:
        yield
    finally:
        collecting.reset(entered)

    def followed(callback: Callable[[], None]) -> Callable[[], None]:
        def both() -> None:
            callback()
            after_change()

        return both

    _component(
        key=key,
        data=_serialize(stamped(bundle.data)),
        **{name: followed(callback) for name, callback in bundle.callbacks.items()},
    )


def _serialize(data: object) -> bytes:
    """Given a dict, Streamlit would serialize it twice, with json, which takes as long as tokenizing."""
    try:
        return orjson.dumps(data, option=orjson.OPT_NON_STR_KEYS)
    except orjson.JSONEncodeError:  # Only json can write a lone surrogate, and the box must get its text back.
        return json.dumps(data).encode()
