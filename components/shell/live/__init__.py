"""The live channel, which redraws part of a page at each keystroke without a Streamlit run.

A run costs ten times what tokenizing does. So a page draws empty widgets, called slots, and hands over a function that
fills them. The channel calls that function after each edit and each run, outside Streamlit, and sends what it drew:

    token_view.slot("tokens")
    live.draw_with(lambda: token_view(encode(tokenizer, get_text("text")), key="tokens"))

`widgets.panel` does both steps for any number of widgets that stand one under another.

This module calls those functions, and collects what they draw in a `Drawing`. The others are:

    channel.py, channel.js    The two ends of the WebSocket. messages.py says what the browser may send.
    conversation.py           Applies the browser's messages, and writes the replies with json_bytes.py.
    forecast.py, turns.py     Predict whether a drawing is quick enough to need no thread, and queue the others.
    browser.py, component.js  Declare a widget, and give it its data from a run or from the channel.
    scripts.py                Serves the .js and .css files.
    drafts.js, text_edit.js   Keep each box's text in the browser, and turn its changes into edits.
    runs.js                   Asks Streamlit for runs, one at a time.
"""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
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
    """What was drawn: each slot's data, and the callbacks for the values that its widget can send."""

    slots: dict[str, bytes] = field(default_factory=dict)
    """Each slot's data as JSON. It is kept between keystrokes, and objects would cost more to hold and to free."""
    callbacks: dict[str, Mapping[str, Callable[[], None]]] = field(default_factory=dict)
    scripts: dict[str, str] = field(default_factory=dict)
    """For each slot, the script of the widget that fills it."""
    boxes: dict[str, Box] = field(default_factory=dict)
    """The text boxes that the drawing read, as they were then."""
    may_wait: bool = False
    stands_alone: bool = False
    comes_second: bool = False
    is_behind: bool = False
    """Whether a part that `comes_second` was put off, and so still shows an earlier text."""
    is_outdated: bool = False
    """Whether something that it was waiting for has happened since. See `redrawer`."""
    wake: Callable[[], None] = lambda: None
    """A function that makes the live channel send a reply."""


Drawings = dict[Callable[[], None], Drawing]
"""What each of a page's functions drew."""

drawing: ContextVar[Drawing | None] = ContextVar("drawing", default=None)
"""The drawing under way, to which widgets add their data. It is None during a Streamlit run."""
_keys_given: ContextVar[set[str] | None] = ContextVar("keys_given", default=None)


def draw_with(function: Callable[[], None], *, key: str = "page") -> None:
    """Have the live channel call `function` after this run, and whenever a text box that it reads changes.

    It may draw our own widgets and read the visitor's state. Calling Streamlit raises StreamlitInLiveDrawingError.
    """
    visit.current().next_drawers[key] = function
    if (keys := _keys_given.get()) is not None:
        keys.add(key)


@contextmanager
def replacing(keys: set[str]) -> Iterator[None]:
    """Stop calling the functions with these keys, unless the block gives them again. `keys` then holds the block's.

    A full run starts without any functions, but a fragment's run has to take back those that it no longer needs.
    """
    given: set[str] = set()
    entered = _keys_given.set(given)
    try:
        yield
    finally:
        _keys_given.reset(entered)
        keys |= given
    for key in keys - given:
        visit.current().next_drawers.pop(key, None)
    keys &= given


def may_wait() -> None:
    """Say that this drawing may wait for a worker process, so the next must use a thread and not the event loop."""
    if drawn := drawing.get():
        drawn.may_wait = True


def stands_alone() -> None:
    """Say that this drawing does not depend on widgets outside it, so it is not redrawn when they send a value."""
    if drawn := drawing.get():
        drawn.stands_alone = True


def comes_second() -> None:
    """Say that the rest of the page should not wait for this drawing. After a keystroke, it goes in a second reply."""
    if drawn := drawing.get():
        drawn.comes_second = True


def redrawer() -> Callable[[], None]:
    """Return a function that any thread may call to have this drawing made again, without the rest of the page."""
    drawn = drawing.get()
    assert drawn

    def redraw() -> None:
        drawn.is_outdated = True
        drawn.wake()

    return redraw


def unaffected_by(slot: str, earlier: Drawings) -> Drawings:
    """Return the drawings that are still right after this slot's widget has sent a value."""
    return {function: part for function, part in earlier.copy().items() if part.stands_alone and slot not in part.slots}


def draw(
    own: visit.Visit,
    earlier: Drawings | None = None,
    *,
    is_first: bool = False,
    wake: Callable[[], None] = lambda: None,
) -> Drawing:
    """Call the page's functions, and join what they draw.

    `earlier` is a cache, which this updates. A function in it is called again only if a box that it read has changed,
    so typing in one of a lesson's exhibits leaves the others alone. `is_first` is for the first reply to a keystroke,
    in which a part that `comes_second` stays as it was.
    """
    whole, boxes = Drawing(), own.boxes.all()
    earlier = {} if earlier is None else earlier
    for function in list(own.drawers.values()):
        part = earlier.get(function)
        if part is None or part.is_outdated or any(boxes.get(key) is not box for key, box in part.boxes.items()):
            if part and part.comes_second and is_first:
                whole.is_behind = True
            else:
                part = earlier[function] = _draw_part(own, function, wake)
        whole.slots |= part.slots
        whole.callbacks |= part.callbacks
        whole.may_wait |= part.may_wait
    return whole


def _draw_part(own: visit.Visit, function: Callable[[], None], wake: Callable[[], None]) -> Drawing:
    drawn = Drawing(wake=wake)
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
