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

from components.browser import Bundle, collecting, declare

_component = declare(__file__)


@contextmanager
def relay(key: str, *, after_change: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Components called inside go to their slots. A slot that gets nothing is hidden. A page has one relay at most."""
    bundle = Bundle(key)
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

    # Given a dict, Streamlit would serialize it twice.
    data = json.dumps(bundle.data, separators=(",", ":"), check_circular=False).encode()
    _component(key=key, data=data, **{name: followed(callback) for name, callback in bundle.callbacks.items()})
