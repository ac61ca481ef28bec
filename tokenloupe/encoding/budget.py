"""Work out how many tokens of each text fit into max_length, exactly as the Rust tokenizer would.

Knowing this in advance lets us refuse impossible settings, and name a value that works. The library itself only raises
a plain Exception, or a PanicException that `except Exception` misses.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, prod

from tokenloupe.core.errors import Fix, TokenloupeError
from tokenloupe.core.inputs import SEGMENT_NAMES
from tokenloupe.core.settings import Settings
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import count
from tokenloupe.encoding.plan import Plan, Truncation, check_size, set_max_length

_USE_LONGEST_FIRST = Fix("Use longest_first", {"truncation": "longest_first"})


@dataclass(frozen=True)
class Budget:
    """The token counts of one sample: each text's length, how much of each is kept, and the special tokens.

    Here 10 tokens must go into rows of 6, of which [CLS] and [SEP] take 2:

    >>> budget = Budget(lengths=(10,), kept=(4,), special=2)
    >>> budget.row_length, budget.windows(stride=1)
    (6, 3)
    """

    lengths: tuple[int, ...]
    kept: tuple[int, ...]
    special: int

    @property
    def row_length(self) -> int:
        return self.special + sum(self.kept)

    def windows(self, stride: int) -> int:
        return prod(_windows(length, kept, stride) for length, kept in zip(self.lengths, self.kept, strict=True))

    def window_positions(self, stride: int) -> int:
        """Count the positions in all windows together, before padding."""
        total = self.windows(stride)
        positions = total * self.special
        for length, kept in zip(self.lengths, self.kept, strict=True):
            own = _windows(length, kept, stride)
            positions += (length + (own - 1) * (stride if kept else 0)) * (total // own)
        return positions


def make_budgets(
    tokenizer: LoadedTokenizer, samples: Sequence[Sequence[int]], settings: Settings, plan: Plan, is_batch: bool
) -> list[Budget]:
    """Make a budget for each sample from the lengths of its texts. Refuse settings that are impossible or too large."""
    added = {
        1: tokenizer.backend.num_special_tokens_to_add(False),
        2: tokenizer.backend.num_special_tokens_to_add(True),
    }
    budgets = [
        Budget(tuple(lengths), tuple(lengths), added[len(lengths)] if settings.add_special_tokens else 0)
        for lengths in samples
    ]
    rule = plan.truncation
    if rule:
        if rule.strategy != "longest_first":
            _check_one_text_can_give(rule, budgets, added[1], plan.padding.multiple if plan.padding else 1, is_batch)
        budgets = [Budget(budget.lengths, _kept(budget, rule), budget.special) for budget in budgets]
        _check_stride(rule, budgets, added[1])
    padded = padded_length(budgets, plan)
    if rule and rule.windows:
        rows = sum(budget.windows(rule.stride) for budget in budgets)
        check_size(rows, max(rows * padded, sum(budget.window_positions(rule.stride) for budget in budgets)))
    else:
        check_size(len(budgets), sum(max(budget.row_length, padded) for budget in budgets))
    return budgets


def padded_length(budgets: Sequence[Budget], plan: Plan) -> int:
    return plan.padding.target(max(budget.row_length for budget in budgets)) if plan.padding else 0


def _kept(whole: Budget, rule: Truncation) -> tuple[int, ...]:
    """Work out how many tokens each text of a sample keeps.

    >>> pair = Budget(lengths=(8, 20), kept=(8, 20), special=3)
    >>> _kept(pair, Truncation("longest_first", max_length=15, side="right", stride=0, windows=False))
    (6, 6)
    >>> _kept(pair, Truncation("only_second", max_length=15, side="right", stride=0, windows=False))
    (8, 4)
    """
    # If max_length is below the number of special tokens, the library's subtraction wraps around, and it cuts nothing.
    if rule.max_length < whole.special or whole.row_length <= rule.max_length:
        return whole.lengths
    if rule.max_length == whole.special:
        return (0,) * len(whole.lengths)
    if rule.strategy == "longest_first":
        return _share(whole.lengths, rule.max_length - whole.special)
    kept = list(whole.lengths)
    kept[_text_to_cut(rule)] -= whole.row_length - rule.max_length
    return tuple(kept)


def _check_stride(rule: Truncation, budgets: Sequence[Budget], special_in_single: int) -> None:
    """Refuse a stride that leaves a window no room for a new token. The library does so even when windows are off."""
    rooms = [
        kept
        for budget in budgets
        for length, kept in zip(budget.lengths, budget.kept, strict=True)
        if 0 < kept < length
    ]
    bounds = [(room - 1, room) for room in rooms]  # Each is a largest stride, with the room that limits it.
    if (room_in_single := rule.max_length - special_in_single) >= 0:
        bounds.append((room_in_single, room_in_single))
    if bounds and rule.stride > min(bounds)[0]:
        largest, room = min(bounds)
        raise TokenloupeError(
            f"A stride of {rule.stride:,} is too large: a window has room for {count(room, 'token')} of the text "
            "being cut, and the overlap must leave room for a new one.",
            f"The largest stride that works is {largest:,}; for more, raise max_length.",
            fixes=[Fix(f"Set stride to {largest:,}", {"stride": largest})],
        )


def _windows(length: int, kept: int, stride: int) -> int:
    """Count the windows of `kept` tokens that cover a text, if each repeats `stride` tokens of the one before."""
    if kept == length:
        return 1
    return 2 if kept == 0 else 1 + ceil((length - kept) / (kept - stride))


def _share(lengths: Sequence[int], room: int) -> tuple[int, ...]:
    """Divide the room as longest_first does: the shorter text keeps up to half of it, and the longer gets the rest.

    >>> _share([3, 20], room=10), _share([8, 20], room=10)
    ((3, 7), (5, 5))
    """
    if len(lengths) == 1:
        return (room,)
    shorter = min(*lengths, room // 2)
    return (room - shorter, shorter) if lengths[0] > lengths[1] else (shorter, room - shorter)


def _text_to_cut(rule: Truncation) -> int:
    return 0 if rule.strategy == "only_first" else 1


def _check_one_text_can_give(
    rule: Truncation, wholes: Sequence[Budget], special_in_single: int, multiple: int, is_batch: bool
) -> None:
    """Refuse only_first or only_second if cutting that one text cannot make the row fit."""
    target = _text_to_cut(rule)

    def shortest(whole: Budget, keeping: int) -> int:
        can_cut = whole.lengths[target] if target < len(whole.lengths) else 0
        return whole.row_length - max(can_cut - keeping, 0)

    for index, whole in enumerate(wholes):
        if not whole.special < rule.max_length < shortest(whole, keeping=1):
            continue
        where = f"Row {index + 1:,}: " if is_batch else ""
        if target == len(whole.lengths):
            raise TokenloupeError(
                f"{where}only_second cuts the second text, and there is none.",
                "Add a second text, or use longest_first.",
                fixes=[_USE_LONGEST_FIRST],
            )
        # The max length that we suggest must fit every row, and leave each window more room than the stride takes.
        works = max(special_in_single + rule.stride, *(shortest(one, keeping=rule.stride + 1) for one in wholes))
        works += -works % multiple
        raise TokenloupeError(
            f"{where}{rule.strategy} cannot fit this pair into {count(rule.max_length, 'token')}.",
            f"The text has {whole.lengths[0]:,}, the second text has {whole.lengths[1]:,} and special tokens take "
            f"{whole.special}; only {SEGMENT_NAMES[target]} may be cut, and not to nothing. The smallest max_length "
            f"that works{' with this stride' if rule.stride else ''} is {works:,}.",
            fixes=[set_max_length(works), _USE_LONGEST_FIRST],
        )
