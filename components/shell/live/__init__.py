"""The part of a page that follows the keyboard without a Streamlit run.

A run costs ten times what tokenizing does. So a page draws that part as empty slots, and hands over functions that
fill them. The channel calls those after each edit and each run, outside Streamlit, and sends what they drew:

    token_view.slot("tokens")
    live.draw_with(lambda: token_view(encode(tokenizer, get_text("text")), key="tokens"))

`widgets.panel` does both steps for any number of widgets that stand one under another.
"""

import logging
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import NoReturn

from components.shell import internals
from components.shell.state import visit
from components.shell.state.boxes import Box


class StreamlitInLiveDrawingError(RuntimeError):
    """A live drawing called Streamlit, which would have shown nothing."""


@dataclass
class Drawing:
    """The data of each slot, and the callbacks for the values that its widget can send."""

    slots: dict[str, bytes] = field(default_factory=dict)
    """As JSON. A class's drawings are kept between keys, and as objects they would cost more to hold and to free."""
    callbacks: dict[str, Mapping[str, Callable[[], None]]] = field(default_factory=dict)
    scripts: dict[str, str] = field(default_factory=dict)
    """For each slot, the script of the widget that fills it."""
    boxes: dict[str, Box] = field(default_factory=dict)
    """The boxes that it was drawn from, as they were then."""
    may_wait: bool = False
    stands_alone: bool = False
    comes_second: bool = False
    is_behind: bool = False
    """Whether it holds a part that comes second, and is still of an earlier text."""


Drawings = dict[Callable[[], None], Drawing]
"""What each of a page's functions drew."""

drawing: ContextVar[Drawing | None] = ContextVar("drawing", default=None)


def draw_with(function: Callable[[], None], *, key: str = "page") -> None:
    """The function may call our own widgets and read a visitor's state, but no function of Streamlit's."""
    visit.current().next_drawers[key] = function


def may_wait() -> None:
    """Say that a drawing like this one can wait for a worker, which only a thread of its own may do."""
    if drawn := drawing.get():
        drawn.may_wait = True


def stands_alone() -> None:
    """Say that nothing which another part's widgets send can change this drawing, so it need not be drawn again."""
    if drawn := drawing.get():
        drawn.stands_alone = True


def comes_second() -> None:
    """Say that the rest of the page should not wait for this drawing. After a key, it is sent in a second reply."""
    if drawn := drawing.get():
        drawn.comes_second = True


def unaffected_by(slot: str, earlier: Drawings) -> Drawings:
    """The drawings that still hold after this slot's widget has sent a value."""
    return {function: part for function, part in earlier.copy().items() if part.stands_alone and slot not in part.slots}


def draw(own: visit.Visit, earlier: Drawings | None = None, *, is_first: bool = False) -> Drawing:
    """Call the page's functions, and join what they draw.

    A function that is in `earlier` is called only if one of its boxes has changed, so a key in one of a lesson's
    exhibits leaves the others alone. What is drawn anew is added to `earlier`. With `is_first`, a part that comes
    second stays as it was.
    """
    whole, boxes = Drawing(), own.boxes.all()
    earlier = {} if earlier is None else earlier
    for function in list(own.drawers.values()):
        part = earlier.get(function)
        if part is None or any(boxes.get(key) is not box for key, box in part.boxes.items()):
            if part and part.comes_second and is_first:
                whole.is_behind = True
            else:
                part = earlier[function] = _draw_part(own, function)
        whole.slots |= part.slots
        whole.callbacks |= part.callbacks
        whole.may_wait |= part.may_wait
    return whole


def _draw_part(own: visit.Visit, function: Callable[[], None]) -> Drawing:
    drawn = Drawing()
    entered, watched = drawing.set(drawn), visit.boxes_read.set(drawn.boxes)
    try:
        with visit.serving(own), internals.refusing_streamlit(_refuse):
            function()
    finally:
        drawing.reset(entered)
        visit.boxes_read.reset(watched)
    return drawn


def _refuse() -> NoReturn:
    error = StreamlitInLiveDrawingError(
        "A live drawing called Streamlit, but it is drawn outside Streamlit's runs, where that has no effect. "
        "Use a widget from components/widgets, or move the call out of the function given to `panel` or `draw_with`."
    )
    # A failure is logged without its message, which could quote a visitor's text. This one cannot, so log it here.
    logging.getLogger("tokenloupe").error("%s", error)
    raise error
