"""A visitor's choices on the Compare page."""

from typing import Literal

from pydantic import Field

from components.shell.state import State

Tab = Literal["Side by side", "Two texts", "Can one replace the other?"]
Entries = Literal["Renumbered", "Removed", "Added"]

MAX_RIVALS = 5


class CompareState(State):
    tab: Tab = "Side by side"
    rivals: list[str] | None = Field(None, max_length=MAX_RIVALS)
    """The tokenizers to compare with. It is None until the page has chosen its defaults."""
    shows_ids: bool = False
    passage: int = Field(1, ge=1)
    replacement: str | None = None
    entries: Entries | None = None
