"""A part of a page that follows the keyboard, and holds whichever of our widgets its function draws."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from components.shell import live
from components.shell.live.browser import declare, gathered_slots
from components.widgets import notices
from tokenloupe.core.errors import Fix

_mount = declare(__file__)


def panel(draw: Callable[[], None], *, key: str, on_fix: Callable[[Fix], None] | None = None) -> None:
    """Show the widgets that `draw` draws, one under another, and call it again whenever a box that it reads changes.

    `draw` runs outside Streamlit, so load tokenizers before it, and read the boxes inside it. If it fails, the error
    follows what it had drawn, and a click on the error's fix goes to `on_fix`.
    """

    def fill() -> None:
        with notices.catching(f"{key}_error", on_fix):
            draw()
        drawn = live.drawing.get()
        assert drawn
        _mount(key=key, data={"widgets": list(drawn.scripts.items())})

    _mount.slot(key)
    live.draw_with(fill, key=key)


@contextmanager
def slots_together(key: str) -> Iterator[None]:
    """Put the slots that the block draws into one of Streamlit's elements, since each element slows every run down."""
    slots: dict[str, str] = {}
    entered = gathered_slots.set(slots)
    try:
        yield
    finally:
        gathered_slots.reset(entered)
    _mount(key=key, data={"widgets": list(slots.items())})
