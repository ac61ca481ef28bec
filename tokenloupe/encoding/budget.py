"""The arithmetic of the Rust tokenizer's truncation.

Knowing it in advance lets us refuse impossible settings with the value that works. The library itself answers
them with a bare Exception or with a PanicException, which `except Exception` misses.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, prod

from tokenloupe.encoding.inputs import SEGMENT_NAMES
from tokenloupe.encoding.plan import Plan, Truncation, set_max_length
from tokenloupe.errors import Fix, TokenloupeError
from tokenloupe.wording import count

_USE_LONGEST_FIRST = Fix("Use longest_first", {"truncation": "longest_first"})


@dataclass(frozen=True)
class Budget:
    """One sample's tokens: how many each text has, how many of them fit, and how many the template adds."""

    lengths: tuple[int, ...]
    kept: tuple[int, ...]
    special: int

    @property
    def row_length(self) -> int:
        return self.special + sum(self.kept)

    def windows(self, stride: int) -> int:
        return prod(_windows(length, kept, stride) for length, kept in zip(self.lengths, self.kept, strict=True))

    def window_positions(self, stride: int) -> int:
        """Positions in all windows together, before padding."""
        total = self.windows(stride)
        positions = total * self.special
        for length, kept in zip(self.lengths, self.kept, strict=True):
            own = _windows(length, kept, stride)
            positions += (length + (own - 1) * (stride if kept else 0)) * (total // own)
        return positions


def make_budget(lengths: Sequence[int], special: int, plan: Plan, where: str = "") -> Budget:
    """Share the room between a sample's texts. `where` starts any error message, to name the row."""
    rule = plan.truncation
    # Below the number of special tokens the library's subtraction wraps around, and nothing is truncated.
    if rule is None or rule.max_length < special or sum(lengths) + special <= rule.max_length:
        kept = tuple(lengths)
    elif rule.max_length == special:
        kept = (0,) * len(lengths)
    elif rule.strategy == "longest_first":
        kept = _share(lengths, rule.max_length - special)
    else:
        kept = _cut_one(lengths, special, rule, plan.padding.multiple if plan.padding else 1, where)
    return Budget(tuple(lengths), kept, special)


def check_stride(rule: Truncation, budgets: Sequence[Budget], special_in_single: int) -> None:
    """The library checks the stride even when no windows are returned."""
    rooms = [
        kept
        for budget in budgets
        for length, kept in zip(budget.lengths, budget.kept, strict=True)
        if 0 < kept < length
    ]
    bounds = [(room - 1, room) for room in rooms]
    if rule.max_length >= special_in_single:
        bounds.append((rule.max_length - special_in_single,) * 2)
    if bounds and rule.stride > min(bounds)[0]:
        largest, room = min(bounds)
        raise TokenloupeError(
            f"A stride of {rule.stride:,} is too large: a window has room for {count(room, 'token')} of the text "
            f"being cut, and the overlap must leave room for a new one. The largest stride that works is "
            f"{largest:,}; for more, raise max_length.",
            [Fix(f"Set stride to {largest:,}", {"stride": largest})],
        )


def _windows(length: int, kept: int, stride: int) -> int:
    if kept == length:
        return 1
    return 2 if kept == 0 else 1 + ceil((length - kept) / (kept - stride))


def _share(lengths: Sequence[int], room: int) -> tuple[int, ...]:
    if len(lengths) == 1:
        return (room,)
    shorter = min(*lengths, room // 2)
    return (room - shorter, shorter) if lengths[0] > lengths[1] else (shorter, room - shorter)


def _cut_one(lengths: Sequence[int], special: int, rule: Truncation, multiple: int, where: str) -> tuple[int, ...]:
    target = 0 if rule.strategy == "only_first" else 1
    if target == len(lengths):
        raise TokenloupeError(
            f"{where}only_second cuts the second text, and there is none. Add a second text, or use longest_first.",
            [_USE_LONGEST_FIRST],
        )
    fixed = special + sum(lengths) - lengths[target]
    if fixed >= rule.max_length:
        works = fixed + min(lengths[target], 1)
        works += -works % multiple
        raise TokenloupeError(
            f"{where}{rule.strategy} cannot fit this pair into {count(rule.max_length, 'token')}. The text has "
            f"{lengths[0]:,}, the second text has {lengths[1]:,} and special tokens take {special}; only "
            f"{SEGMENT_NAMES[target]} may be cut, and not to nothing. The smallest max_length that works is {works:,}.",
            [set_max_length(works), _USE_LONGEST_FIRST],
        )
    return tuple(rule.max_length - fixed if index == target else length for index, length in enumerate(lengths))
