"""A visitor's choices on the Batch page."""

from typing import Literal

from pydantic import BaseModel

from components.shell.state import State, unsaved
from tokenloupe.batching.masking import Masking

MaskingForm = Literal["transformers", "BigBird"]


class GridChoices(BaseModel):
    """The choices for the grids that show a batch, on the Batch page or in a lesson."""

    masking: Masking = Masking()
    masking_form: MaskingForm = "transformers"
    has_seed: bool = False
    """Whether the masking seed has been chosen. The page starts with one that puts a mask token in the first row."""
    starts: dict[str, int] = {}
    """For each axis that is too long to draw whole, the first index that is drawn."""
    attention_row: int | None = None


class BatchState(State):
    tab: Literal["Tensors", "Attention", "Masked LM", "Code"] = "Tensors"
    has_pairs: bool = False
    is_unpadded: bool = False
    """Whether the visitor has asked for no padding here."""
    first_rows: tuple[int, int] | None = None
    """Checksums of what the page put in its two boxes, which tell whether the visitor has edited them."""
    grids: GridChoices = GridChoices()
    opens_in_explore: bool = unsaved(bool)
