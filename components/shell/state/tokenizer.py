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
    """Kept only while we offer to load them again, with `lower_case`."""
    lower_case: bool | None


class TokenizerState(State):
    tab: Tab = "Facts"

    query: str = Field("", max_length=1_024)
    """The search as release 0.2 stored it. Its box starts with this."""
    kinds: list[str] = []
    scripts: list[str] = []

    single_word: bool = False
    lstrip: bool = False
    rstrip: bool = False
    special: bool = False
    new_pad_token: str = ""
    new_mask_token: str = ""
    """These two are as release 0.2 stored them. Their boxes start with them."""
    last_edit: tuple[object, InstanceOf[LoadedTokenizer]] | None = unsaved()
    """What was asked for under Add tokens, and the copy that this made."""

    files: dict[str, bytes] = unsaved(dict)
    """Uploaded, and not yet loaded."""
    was_refused: bool = unsaved(bool)
    """Whether those files were tried, and did not load."""
    options: dict[str, str | bool] = {}
    """The arguments of `LoadOptions` for those files, and for no others."""
    outcome: UploadOutcome | None = unsaved()
