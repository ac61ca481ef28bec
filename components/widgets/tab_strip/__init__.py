"""A row of tabs without panels. On the typing path, st.tabs took over a third of the browser's rendering time."""

from collections.abc import Callable, Sequence

from components.shell.browser import declare, ignore

_mount = declare(__file__)


def tab_strip(
    names: Sequence[str],
    current: str,
    *,
    key: str,
    label: str,
    on_open: Callable[[str], None],
    follows_typing: bool = False,
) -> None:
    """Draw the open tab's content after it, in `st.container(key=f"{key}_panel")`.

    With `follows_typing`, the fragment that it is in runs again whenever the visitor pauses.
    """
    sent = _mount.reader(key)

    def open_tab() -> None:
        if (name := sent().get("open")) in names:
            on_open(str(name))

    data = {
        "names": names,
        "current": current,
        "label": label,
        "panel": f"{key}_panel",
        "followsTyping": follows_typing,
    }
    _mount(key=key, data=data, on_open_change=open_tab, on_run_change=ignore)
