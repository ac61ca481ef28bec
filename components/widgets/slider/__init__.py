"""A slider for a live panel, whose range can change with every key."""

from collections.abc import Callable

from components.shell.live.browser import declare

_mount = declare(__file__)


def slider(
    label: str, values: range, value: int, *, key: str, on_change: Callable[[int], None], step: str = ""
) -> None:
    """`step` is the label of a button that goes on by one. It comes with Back, and the arrow keys press both."""
    sent = _mount.reader(key)

    def change() -> None:
        if isinstance(chosen := sent().get("value"), int) and chosen in values:
            on_change(chosen)

    data = {"label": label, "first": values[0], "last": values[-1], "value": value, "step": step}
    _mount(key=key, data=data, on_value_change=change)
