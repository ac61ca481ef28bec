"""Find the first place where two results differ."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from tokenloupe.core.affixes import common_prefix
from tokenloupe.explaining.difference.sides import Side

# The end of the first differing stretch is looked for among this many tokens.
_LOOK_AHEAD = 60


@dataclass(frozen=True)
class FirstPlace:
    row: int
    position: int
    first_ids: tuple[int, ...]
    """The tokens of the first result from this position to where the two agree again."""
    second_ids: tuple[int, ...]


def find_first_place(first: Side, second: Side, *, by_id: bool) -> FirstPlace | None:
    """None if both have the same IDs.

    Two vocabularies give nearly every piece another ID. Without `by_id`, this therefore looks for the first piece
    with other characters, and falls back on the IDs only if there is none.
    """
    for number in range(max(len(first.rows), len(second.rows))):
        ours, theirs = (list(side.rows[number].input_ids) if side.rows[number:] else [] for side in (first, second))
        keys: Sequence[Sequence[object]] = (ours, theirs) if by_id else (_read(first, ours), _read(second, theirs))
        if keys[0] != keys[1]:
            start = common_prefix(*keys)
            lengths = _differing_lengths(*(side[start : start + _LOOK_AHEAD] for side in keys))
            return FirstPlace(number, start, tuple(ours[start:][: lengths[0]]), tuple(theirs[start:][: lengths[1]]))
    return None if by_id else find_first_place(first, second, by_id=True)


def _read(side: Side, ids: list[int]) -> list[str]:
    """Each piece without the marks by which families differ, so that "Ġcat", "▁cat" and "cat" are equal."""
    prefix = side.tokenizer.continuation_prefix
    bare = {one: side.piece(one).removeprefix(prefix).lstrip("␣▁") for one in set(ids)}
    return [bare[one] for one in ids]


def _differing_lengths(first: Sequence[object], second: Sequence[object]) -> tuple[int, int]:
    """Count the tokens that each list has before the two agree again. They differ in their first token.

    difflib prefers long runs of shared tokens, which suits a sentence. It is too slow for a whole row, so the diff that
    is drawn, in `comparing/token_diff.py`, uses another algorithm.
    """
    for tag, _, first_end, _, second_end in SequenceMatcher(None, first, second, autojunk=False).get_opcodes():
        if tag != "equal":
            return first_end, second_end
    return len(first), len(second)
