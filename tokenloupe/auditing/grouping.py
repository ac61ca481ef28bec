"""Label, slice and split columns, kept as one small number for each row."""

from collections.abc import Sequence
from dataclasses import dataclass
from unicodedata import normalize

import numpy as np

from tokenloupe.auditing.arrays import Numbers
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.wording import quoted

MAX_VALUES = 50_000
MAX_SPLITS = 20
NO_VALUE = "(empty)"
_LONGEST_VALUE = 500
_SPLIT_ORDER = ("train", "dev", "val", "test")


@dataclass(frozen=True, eq=False)
class Grouping:
    column: str
    values: tuple[str, ...]
    codes: Numbers
    """For each row, the place of its value in `values`."""


class GroupingBuilder:
    def __init__(self, column: str, max_values: int) -> None:
        self.column, self.max_values = column, max_values
        self._places: dict[str, int] = {}
        self._codes: list[Numbers] = []

    def add(self, cells: Sequence[str]) -> None:
        places = {cell: self._places.setdefault(_value(cell), len(self._places)) for cell in dict.fromkeys(cells)}
        if len(self._places) > self.max_values:
            raise TokenloupeError(
                f"The column {quoted(self.column)} has over {self.max_values:,} different values, too many to "
                f"{'be splits' if self.max_values == MAX_SPLITS else 'group by'}. Choose a column with fewer."
            )
        self._codes.append(np.fromiter(map(places.__getitem__, cells), np.uint16, len(cells)))

    def finish(self) -> Grouping:
        return Grouping(self.column, tuple(self._places), np.concatenate(self._codes))


def split_rows(splits: Grouping | None, rows: int) -> dict[str, Numbers]:
    """A mask of each split's rows: training data first, test data last."""
    if splits is None:
        return {"all": np.ones(rows, bool)}

    def rank(value: str) -> int:
        return next((place for place, name in enumerate(_SPLIT_ORDER) if value.lower().startswith(name)), 1)

    return {value: splits.codes == splits.values.index(value) for value in sorted(splits.values, key=rank)}


def _value(cell: str) -> str:
    """Labels that look alike are one label. Texts get no such care: the tokenizer must see them as they are."""
    return normalize("NFC", cell.strip()[:_LONGEST_VALUE]).encode(errors="replace").decode() or NO_VALUE
