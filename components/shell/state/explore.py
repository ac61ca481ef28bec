from typing import Any

from components.shell.state import State, unsaved


class ExploreState(State):
    tab: str = "Table"
    latest: Any = unsaved()
