"""The difference between two results as users hold it: it prints, draws itself and turns into JSON values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.framing import published_ids
from tokenloupe.core.wording import visible
from tokenloupe.encoding.result import Encoded
from tokenloupe.explaining.difference import Difference, Side
from tokenloupe.rendering.chips import Chip, Line, token_chips
from tokenloupe.rendering.html import lines_html

_TOKENS_BEFORE = 6
_TOKENS_DRAWN = 30


@dataclass(frozen=True, repr=False)
class Comparison(Difference):
    """The difference between two results, which `Inspection.compare` returns.

    >>> from tokenloupe import load
    >>> gpt2 = load("openai-community/gpt2")
    >>> gpt2.inspect("a cat").compare(gpt2.inspect("a Cat"))
    Both have 2 tokens, but not the same IDs.
    They first differ at position 1, with “␣cat” against “␣Cat”.
    The texts differ only in letter case.
    """

    @classmethod
    def of(cls, first: Encoded, second: object) -> Self:
        if not isinstance(second, Encoded):
            raise TokenloupeError(
                f"compare takes another result, not a {type(second).__name__}.",
                'For example: tok.inspect("one text").compare(tok.inspect("another")).',
            )
        return cls(Side("the first", first), Side("the second", second))

    def to_dict(self) -> dict[str, Any]:
        """Return the whole comparison as plain JSON values.

        >>> from tokenloupe import load
        >>> gpt2 = load("openai-community/gpt2")
        >>> gpt2.inspect("a cat").compare(gpt2.inspect("a Cat")).to_dict()["first_place"]
        {'row': 0, 'position': 1, 'input_ids': [[3797], [5181]]}
        """
        place = self.place
        return {
            "summary": self.summary,
            "is_same": place is None,
            "checkpoints": [self.first.tokenizer.name, self.second.tokenizer.name],
            "counts": [self.first.tokens, self.second.tokens],
            "first_place": place
            and {
                "row": place.row,
                "position": place.position,
                "input_ids": [published_ids(place.first_ids), published_ids(place.second_ids)],
            },
            "causes": list(self.causes),
        }

    def __str__(self) -> str:
        return "\n".join(map(visible, self.summary))

    __repr__ = __str__

    def _repr_html_(self) -> str:
        """The summary, and under it both rows around the first difference."""
        place = self.place
        marked = (place.first_ids, place.second_ids) if place else ((), ())
        lines = [self._line(side, ids) for side, ids in zip((self.first, self.second), marked, strict=True)]
        return lines_html(" ".join(self.summary), lines)

    def _line(self, side: Side, marked: Sequence[int]) -> Line:
        number, position = (self.place.row, self.place.position) if self.place else (0, 0)
        ids = side.rows[number].input_ids if number < len(side.rows) else ()
        start = max(position - _TOKENS_BEFORE, 0)
        chips = []
        for at, token_id in enumerate(ids[start : start + _TOKENS_DRAWN], start):
            is_known = side.tokenizer.has_id(token_id)
            [chip] = token_chips(side.tokenizer, [token_id]) if is_known else [Chip("?", "unknown")]
            look = "focus" if position <= at < position + len(marked) else chip.look
            chips.append(replace(chip, look=look, colour=None, under=[str(token_id)]))
        gap = [Chip("…", "faint", [""])]
        chips = [*(gap if start else []), *chips, *(gap if len(ids) > start + _TOKENS_DRAWN else [])]
        return Line(chips, side.subject, side.tokenizer.name)
