"""A batch's rows as rectangles: their shape, what padding costs, and what the mask lets attend."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from tokenloupe.core.errors import Fix, TokenloupeError
from tokenloupe.core.rows import Row
from tokenloupe.core.wording import count
from tokenloupe.encoding.result import Encoded

Access = Literal["attends", "padding", "later"]

ARRAYS = ("input_ids", "attention_mask", "token_type_ids")


@dataclass(frozen=True, eq=False)
class Batch:
    encoded: Encoded

    @property
    def rows(self) -> tuple[Row, ...]:
        return self.encoded.rows

    @cached_property
    def arrays(self) -> dict[str, list[Sequence[int]]]:
        """What the call returns, by name. Not every tokenizer returns `token_type_ids`."""
        return {
            name: [getattr(row, name) for row in self.rows]
            for name in ARRAYS
            if getattr(self.rows[0], name) is not None
        }

    @cached_property
    def longest(self) -> int:
        return max(map(len, self.rows))

    @cached_property
    def shape(self) -> tuple[int, int] | None:
        """None if the rows differ in length."""
        return (len(self.rows), self.longest) if all(len(row) == self.longest for row in self.rows) else None

    @cached_property
    def positions(self) -> int:
        return sum(map(len, self.rows))

    @cached_property
    def padding(self) -> int:
        return sum(row.padding for row in self.rows)

    @property
    def wasted_share(self) -> float:
        return self.padding / self.positions if self.positions else 0.0

    @property
    def dropped(self) -> int:
        return sum(len(part.input_ids) for row in self.rows for part in row.dropped)

    def why_ragged(self) -> TokenloupeError | None:
        """Why these rows cannot be one tensor, with the settings that would make them one."""
        if self.shape:
            return None
        lengths = [len(row) for row in self.rows]
        cause = (
            f"These rows cannot be a tensor. A tensor is a rectangle, but row {lengths.index(min(lengths)) + 1:,} has "
            f"{count(min(lengths), 'token')} and row {lengths.index(self.longest) + 1:,} has {self.longest:,}, "
            'so return_tensors="pt" raises a ValueError.'
        )
        fixes = [Fix("Pad to the longest row", {"padding": "longest"})]
        if self.encoded.plan.padding is None:
            return TokenloupeError(cause, "Pad the short rows.", fixes=fixes)
        return TokenloupeError(
            cause,
            "Padding to max length only lengthens short rows: the long ones also need truncation.",
            fixes=[Fix("Truncate the long rows", {"truncation": True}), *fixes],
        )


def attention_grid(mask: Sequence[int], positions: range, *, causal: bool) -> list[list[Access]]:
    """For each position, whether it may read each other one, or what stops it.

    The mask hides columns only: a padding position still reads the real ones, and its output is ignored.
    """

    def access(query: int, key: int) -> Access:
        if not mask[key]:
            return "padding"
        return "later" if causal and key > query else "attends"

    return [[access(query, key) for key in positions] for query in positions]
