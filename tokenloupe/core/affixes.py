"""Measure how much two texts, or two lists of IDs, have in common at their start and at their end."""

from bisect import bisect_left
from collections.abc import Callable, Sequence

_BLOCK = 16_384


def common_prefix(first: Sequence[object], second: Sequence[object]) -> int:
    """Count the items that are the same at the start of both.

    >>> common_prefix("token", "tokyo")
    3
    """
    return _longest(lambda start, stop: first[start:stop] == second[start:stop], min(len(first), len(second)))


def common_affixes(first: Sequence[object], second: Sequence[object]) -> tuple[int, int]:
    """Count the items that are the same at the start, and then at the end. No item is counted twice.

    >>> common_affixes("the cat sat", "the dog sat")
    (4, 4)
    """
    prefix = common_prefix(first, second)

    def ends_match(start: int, stop: int) -> bool:
        return first[len(first) - stop : len(first) - start] == second[len(second) - stop : len(second) - start]

    return prefix, _longest(ends_match, min(len(first), len(second)) - prefix)


def _longest(matches: Callable[[int, int], bool], limit: int) -> int:
    """Find the length of the matching part. Whole blocks are compared first, and the last one by binary search."""
    start = 0
    while start + _BLOCK < limit and matches(start, start + _BLOCK):
        start += _BLOCK
    stops = range(start + 1, min(start + _BLOCK, limit) + 1)
    return start + bisect_left(stops, True, key=lambda stop: not matches(start, stop))
