"""Find the tokens that two lists of IDs share and those that differ, so that they can be drawn."""

from collections.abc import Sequence
from dataclasses import dataclass

from rapidfuzz.distance import LCSseq

from tokenloupe.core.affixes import common_affixes

# Matching takes memory for the product of the lengths. Past this, the middle is reported as one change.
_MAX_MATCHED = 10_000


@dataclass(frozen=True)
class Block:
    first: Sequence[int]
    second: Sequence[int]

    @property
    def differs(self) -> bool:
        return self.first != self.second


def diff(first: Sequence[int], second: Sequence[int]) -> list[Block]:
    """Cut two lists of IDs into blocks that are the same in both, and blocks that differ.

    >>> [(block.first, block.second) for block in diff([1, 2, 3, 4], [1, 9, 9, 4])]
    [([1], [1]), ([2, 3], [9, 9]), ([4], [4])]
    """
    first, second = list(first), list(second)
    head, tail = common_affixes(first, second)
    middles = first[head : len(first) - tail], second[head : len(second) - tail]
    inner = LCSseq.editops(*middles).as_matching_blocks() if max(map(len, middles)) <= _MAX_MATCHED else []
    shared = [
        (0, 0, head),
        *((head + match.a, head + match.b, match.size) for match in inner if match.size),
        (len(first) - tail, len(second) - tail, tail),
    ]
    blocks, done_first, done_second = [], 0, 0
    for at_first, at_second, size in shared:
        blocks.append(Block(first[done_first:at_first], second[done_second:at_second]))
        done_first, done_second = at_first + size, at_second + size
        blocks.append(Block(first[at_first:done_first], second[at_second:done_second]))
    return [block for block in blocks if block.first or block.second]
