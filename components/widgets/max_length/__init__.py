"""The max length, to drag or to type."""

from collections.abc import Callable

from components.shell.live.browser import declare, ignore
from tokenloupe.core.limits import MAX_LENGTH

_mount = declare(__file__)
slot = _mount.slot


def max_length(value: int | None, *, needed: int, key: str, on_change: Callable[[int | None], None]) -> None:
    """`needed` is the length that keeps everything, which the slider reaches past."""
    sent = _mount.reader(key)

    def change() -> None:
        # It comes with the number of the change, so that going back to an earlier length counts as one too.
        match sent().get("length"):
            case [int(length), int()] if 0 <= length <= MAX_LENGTH:
                on_change(length or None)

    data = {"value": value, "needed": needed, "limit": MAX_LENGTH, "lastChange": sent().get("length")}
    _mount(key=key, data=data, on_length_change=change, on_done_change=ignore)
