from typing import Annotated, Literal

from pydantic import Field

from components.shell.state import State

Tab = Literal["Table", "Pipeline", "Split", "Decode", "Code"]
Index = Annotated[int, Field(ge=0)]


class ExploreState(State):
    tab: Tab = "Table"
    finds: bool = False
    """Whether the Find box is open."""
    selection: tuple[Index, Index] | None = None
    """The text and the character whose word Split explains."""
