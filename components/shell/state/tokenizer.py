"""A visitor's choices on the Tokenizer page."""

from dataclasses import dataclass
from typing import Literal

from pydantic import Field, InstanceOf

from components.shell.state import State, unsaved
from tokenloupe.core.tokenizer import LoadedTokenizer

Tab = Literal["Facts", "Vocabulary", "Add tokens", "Save", "Load your own"]


@dataclass(frozen=True)
class UploadOutcome:
    name: str
    detail: str
    options: dict[str, str | bool]
    files: dict[str, bytes]
    """The uploaded files. They are kept only while the page offers to load them again with `lower_case`."""
    lower_case: bool | None


class TokenizerState(State):
    tab: Tab = "Facts"

    query: str = Field("", max_length=1_024)
    """The search, in a tab that release 0.2 saved. It is the first text of the search box."""
    kinds: list[str] = []
    scripts: list[str] = []

    single_word: bool = False
    lstrip: bool = False
    rstrip: bool = False
    special: bool = False
    new_pad_token: str = ""
    new_mask_token: str = ""
    """The two new tokens, in a tab that release 0.2 saved. They are the first texts of their boxes."""
    last_edit: tuple[object, InstanceOf[LoadedTokenizer]] | None = unsaved()
    """What was asked for under Add tokens, and the edited copy of the tokenizer."""

    files: dict[str, bytes] = unsaved(dict)
    """The files that were uploaded and are not yet loaded, by name."""
    was_refused: bool = unsaved(bool)
    """Whether those files were tried, and did not load."""
    options: dict[str, str | bool] = {}
    """The arguments of `LoadOptions` for those files, and for no others."""
    outcome: UploadOutcome | None = unsaved()
