"""A visitor's choices on the Build page."""

import threading
from typing import Annotated, Any, Literal

from pydantic import Field

from components.shell.state import State, unsaved
from tokenloupe.building.recipe import MAX_VOCABULARY, MIN_VOCABULARY, SUBWORD_KINDS, Algorithm, Recipe, Rule
from tokenloupe.core.limits import MAX_LENGTH

Size = Annotated[int, Field(ge=MIN_VOCABULARY, le=MAX_VOCABULARY)]


class BuildState(State):
    tab: Literal["Step by step", "BPE merges", "Size against length"] = "Step by step"
    kind: Algorithm = "bpe"
    rule: Rule = "words"
    lowercase: bool = True
    word_limit: Size | None = None
    subword_size: Size = 300
    leak: bool = False
    length: Annotated[int, Field(ge=1, le=MAX_LENGTH)] | None = None
    holds_out: bool = True
    """Whether some lines of an uploaded training file are held out."""
    shown_text: Annotated[int, Field(ge=0)] = 0
    merge: Annotated[int, Field(ge=1)] = 1
    replaced: list[tuple[str, str]] = []
    """Texts that a sample replaced. Only a tab saved by an older release has any, so this is read and never written."""
    results: dict[Any, Any] = unsaved(dict)
    training_lock: Any = unsaved(threading.Lock)

    @property
    def recipe(self) -> Recipe:
        sizes = {"word": self.word_limit} | dict.fromkeys(SUBWORD_KINDS, self.subword_size)
        return Recipe(self.kind, sizes.get(self.kind), self.lowercase, self.rule)
