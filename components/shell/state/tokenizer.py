from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from components.shell.state import State, unsaved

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
    kinds: list[str] = []
    scripts: list[str] = []

    single_word: bool = False
    lstrip: bool = False
    rstrip: bool = False
    special: bool = False
    new_pad_token: str = ""
    new_mask_token: str = ""

    files: dict[str, bytes] = unsaved(dict)
    """Uploaded, and not yet loaded."""
    options: dict[str, str | bool] = {}
    """The arguments of `LoadOptions` for those files, and for no others."""
    outcome: UploadOutcome | None = unsaved()
