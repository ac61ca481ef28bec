"""Rows that repeat others, within a split and across splits."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from tokenloupe.data.arrays import Numbers


@dataclass(frozen=True)
class Overlap:
    """How many rows of `split` repeat a row of `earlier_split`, or an earlier row if the two are the same."""

    split: str
    earlier_split: str
    same_text: int
    same_ids: int


def first_alike(hashes: Numbers) -> Numbers:
    """For each row, the first row with the same hash, which may be itself."""
    order = np.argsort(hashes).astype(np.int32)
    ordered = hashes[order]
    is_start = np.concatenate([[True], ordered[1:] != ordered[:-1]])
    del ordered
    first = np.empty(len(hashes), np.int32)
    first[order] = np.minimum.reduceat(order, np.flatnonzero(is_start))[np.cumsum(is_start, dtype=np.int32) - 1]
    return first


def find_overlaps(same_text: Numbers, same_ids: Numbers, splits: dict[str, Numbers]) -> tuple[Overlap, ...]:
    """`splits` marks each split's rows, with training data first."""

    def repeats(first: Numbers, split: str, earlier: str) -> int:
        is_present = np.zeros(len(first), bool)
        is_present[first[splits[earlier]]] = True
        if split == earlier:
            return int(splits[split].sum() - is_present.sum())
        return int(is_present[first[splits[split]]].sum())

    pairs = [*((split, split) for split in splits), *((later, earlier) for earlier, later in combinations(splits, 2))]
    return tuple(Overlap(*pair, repeats(same_text, *pair), repeats(same_ids, *pair)) for pair in pairs)
