"""How much two texts, or two lists of IDs, have in common at their start and at their end."""

from bisect import bisect_left
from collections.abc import Sequence

_BLOCK = 4_096


def common_prefix(first: Sequence[object], second: Sequence[object]) -> int:
    """`common_prefix("token", "tokyo")` is 3."""
    shorter, start = min(len(first), len(second)), 0
    while start + _BLOCK < shorter and first[start : start + _BLOCK] == second[start : start + _BLOCK]:
        start += _BLOCK
    ends = range(start + 1, min(start + _BLOCK, shorter) + 1)
    return start + bisect_left(ends, True, key=lambda end: first[start:end] != second[start:end])


def common_affixes(first: Sequence[object], second: Sequence[object]) -> tuple[int, int]:
    """The lengths of the common start and of the common end, which do not overlap."""
    prefix = common_prefix(first, second)
    return prefix, common_prefix(first[prefix:][::-1], second[prefix:][::-1])
