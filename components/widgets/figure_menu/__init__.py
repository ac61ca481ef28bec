"""The Figure menu: a drawing as an SVG or PNG file, or on the clipboard."""

from collections.abc import Callable

from components.shell.live.browser import declare, ignore

_mount = declare(__file__)
slot = _mount.slot


def figure_menu(draw: Callable[[], str], *, key: str, name: str = "tokens") -> None:
    """`draw` returns the SVG. It runs only while the menu is unfolded, so it is current and costs typing nothing."""
    svg = draw() if _mount.sent(key).get("unfolded") else None
    _mount(key=key, data={"svg": svg, "name": name, "folds": True}, on_unfolded_change=ignore)


def figure_view(svg: str, *, key: str, name: str = "tokens") -> None:
    """The menu's content alone, to stand inside another menu."""
    _mount(key=key, data={"svg": svg, "name": name, "folds": False})
