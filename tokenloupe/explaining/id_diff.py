"""Line up given IDs with those of the text that they should be."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from tokenloupe.core.affixes import common_affixes
from tokenloupe.core.rows import Row
from tokenloupe.encoding.result import Encoded

_MAX_ALIGNED = 2_000


@dataclass(frozen=True)
class Block:
    """IDs that the two sides share, or that stand in the same place and differ."""

    given: Sequence[int]
    expected: Sequence[int]

    @property
    def is_same(self) -> bool:
        return self.given == self.expected


def compared_ids(encoded: Encoded, number: int) -> tuple[list[int], list[int]]:
    """A row's IDs and its text's, without padding."""
    assert encoded.expected is not None
    given, expected = _attended(encoded.rows[number]), _attended(encoded.expected.rows[number])
    pad = encoded.tokenizer.special_id("pad")
    if not encoded.has_mask and pad not in encoded.tokenizer.end_ids:
        while given and given[-1] == pad and given != expected:
            given.pop()
    return given, expected


def align_ids(encoded: Encoded, number: int = 0) -> list[Block]:
    given, expected = compared_ids(encoded, number)
    prefix, suffix = common_affixes(given, expected)
    ours, theirs = given[prefix : len(given) - suffix], expected[prefix : len(expected) - suffix]
    middle = [Block(ours, theirs)]
    if max(len(ours), len(theirs)) <= _MAX_ALIGNED:  # difflib takes quadratic time.
        steps = SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes()
        middle = [Block(ours[start:stop], theirs[begin:end]) for _, start, stop, begin, end in steps]
    head, tail = given[:prefix], given[len(given) - suffix :]
    return [block for block in (Block(head, head), *middle, Block(tail, tail)) if block.given or block.expected]


def _attended(row: Row) -> list[int]:
    return [token_id for token_id, attended in zip(row.input_ids, row.attention_mask, strict=True) if attended]
