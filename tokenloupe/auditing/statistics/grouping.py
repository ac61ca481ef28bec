"""Label, slice and split columns, kept as one small number for each row."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from unicodedata import normalize

import numpy as np

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.wording import quoted
from tokenloupe.data.arrays import Numbers, Strings, distinct

MAX_VALUES = 50_000
MAX_SPLITS = 20
NO_VALUE = "(empty)"
_MAX_VALUE_CHARACTERS = 500
_SPLIT_ORDER = ("train", "dev", "val", "test")


@dataclass(frozen=True, eq=False)
class Grouping:
    column: str
    values: tuple[str, ...]
    codes: Numbers
    """For each row, the place of its value in `values`."""


@dataclass(frozen=True, eq=False)
class PartialGrouping:
    """A grouping whose codes are still in chunks, so that merging copies none of the earlier ones."""

    column: str
    max_values: int
    values: tuple[str, ...] = ()
    codes: tuple[Numbers, ...] = ()

    def of(self, cells: Strings) -> "PartialGrouping":
        """The same column's grouping of these cells alone."""
        written, order = distinct(cells)
        return self._extended({}, list(map(_value, written.to_pylist())), (order,), ())

    def merge(self, later: "PartialGrouping") -> "PartialGrouping":
        places = {value: place for place, value in enumerate(self.values)}
        return self._extended(places, later.values, later.codes, self.codes)

    def finish(self) -> Grouping:
        return Grouping(self.column, self.values, np.concatenate(self.codes))

    def _extended(
        self, places: dict[str, int], values: Sequence[str], codes: Sequence[Numbers], earlier: tuple[Numbers, ...]
    ) -> "PartialGrouping":
        new_places = [places.setdefault(value, len(places)) for value in values]
        if len(places) > self.max_values:
            raise TokenloupeError(
                f"The column {quoted(self.column)} has over {self.max_values:,} different values, too many to "
                f"{'be splits' if self.max_values == MAX_SPLITS else 'group by'}.",
                "Choose a column with fewer.",
            )
        renumbered = np.array(new_places, np.uint16)
        return replace(self, values=tuple(places), codes=(*earlier, *(renumbered[part] for part in codes)))


def split_rows(splits: Grouping | None, rows: int) -> dict[str, Numbers]:
    """A mask of each split's rows: training data first, test data last."""
    if splits is None:
        return {"all": np.ones(rows, bool)}

    def rank(value: str) -> int:
        return next((place for place, name in enumerate(_SPLIT_ORDER) if value.lower().startswith(name)), 1)

    return {value: splits.codes == splits.values.index(value) for value in sorted(splits.values, key=rank)}


def _value(cell: str) -> str:
    """Labels that look alike are one label. Texts get no such care: the tokenizer must see them as they are."""
    return normalize("NFC", cell.strip()[:_MAX_VALUE_CHARACTERS]) or NO_VALUE
