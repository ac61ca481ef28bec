"""The distribution of row lengths, and what follows from it alone."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from tokenloupe.data.arrays import Numbers

RECOMMENDED_PERCENTILE = 99
# Matrix hardware works on multiples of 8, so rounding up to one is close to free.
_MULTIPLE = 8


@dataclass(frozen=True)
class Loss:
    max_length: int | None
    truncated_rows: int
    dropped_tokens: int


@dataclass(frozen=True)
class Bin:
    """Rows with `start` to `end` tokens, both included."""

    start: int
    end: int
    rows: int


@dataclass(frozen=True, eq=False)
class Lengths:
    values: Numbers
    """Each length that occurs, in ascending order."""
    counts: Numbers

    @property
    def rows(self) -> int:
        return int(self.counts.sum())

    @property
    def tokens(self) -> int:
        return int(self.values @ self.counts)

    @property
    def longest(self) -> int:
        return int(self.values[-1])

    def percentile(self, percent: int) -> int:
        """By nearest rank: the smallest length that at least this share of rows do not exceed."""
        rank = ceil(percent * self.rows / 100)
        return int(self.values[np.searchsorted(np.cumsum(self.counts), rank)])

    def loss(self, max_length: int | None) -> Loss:
        excess = np.maximum(self.values - (max_length or self.longest), 0)
        return Loss(max_length, int(self.counts[excess > 0].sum()), int(excess @ self.counts))

    def recommended(self, smallest: int, model_limit: int | None) -> int:
        """The first multiple of 8 that keeps 99% of rows whole, if the model takes that many tokens."""
        length = max(self.percentile(RECOMMENDED_PERCENTILE), smallest)
        return max(min(round_up(length), model_limit or round_up(length)), smallest)

    def histogram(self, max_bins: int = 60, edge: int = 0) -> list[Bin]:
        """Bins of equal width, placed so that one ends at `edge`. Empty ones are left out."""
        width = ceil((self.longest - int(self.values[0]) + 1) / max_bins)
        places, first = np.unique((self.values - edge - 1) // width, return_index=True)
        totals = np.add.reduceat(self.counts, first).tolist()
        starts = (places * width + edge + 1).tolist()
        return [Bin(max(start, 0), start + width - 1, rows) for start, rows in zip(starts, totals, strict=True)]


def round_up(length: int) -> int:
    return ceil(length / _MULTIPLE) * _MULTIPLE
