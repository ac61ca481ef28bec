"""The part of a page that follows the keyboard without a Streamlit run.

A run costs ten times what tokenizing does. So a page draws that part as empty slots, and hands over a function that
fills them. The channel calls it after each edit and each run, outside Streamlit, and sends what it drew:

    token_view.slot("tokens")
    live.draw_with(lambda: token_view(encode(tokenizer, get_text("text")), key="tokens"))
"""

from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field

from components.shell import visit


@dataclass
class Drawing:
    """The data of each slot, and the callbacks for the values that its widget can send."""

    slots: dict[str, Mapping[str, object]] = field(default_factory=dict)
    callbacks: dict[str, Mapping[str, Callable[[], None]]] = field(default_factory=dict)
    may_wait: bool = False


drawing: ContextVar[Drawing | None] = ContextVar("drawing", default=None)


def draw_with(function: Callable[[], None]) -> None:
    """It may call our own widgets and read a visitor's state, but no function of Streamlit's."""
    visit.current().draw_live = function


def may_wait() -> None:
    """Say that a drawing like this one can wait for a worker, which only a thread of its own may do."""
    if drawn := drawing.get():
        drawn.may_wait = True


def draw(own: visit.Visit) -> Drawing:
    drawn = Drawing()
    entered = drawing.set(drawn)
    try:
        with visit.serving(own):
            if function := own.draw_live:
                function()
    finally:
        drawing.reset(entered)
    return drawn
