"""Keep offsets and word IDs in NumPy arrays, so that one addition can move 100,000 of them after an edit.

The classes here behave like the lists that transformers returns. Slicing one gives a real list.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")
Array = NDArray[np.int32]

NO_WORD = -1
_BLOCK = 4_096


class _Column(Sequence[T]):
    def __init__(self, array: Array) -> None:
        self.array = array

    def _as_list(self, part: Array) -> list[T]:
        raise NotImplementedError

    def __len__(self) -> int:
        return len(self.array)

    def __getitem__(self, index: Any) -> Any:
        return self._as_list(self.array[index]) if isinstance(index, slice) else self._as_list(self.array[[index]])[0]

    def __iter__(self) -> Iterator[T]:
        return chain.from_iterable(self[start : start + _BLOCK] for start in range(0, len(self), _BLOCK))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        return repr(list(self))


class SpanColumn(_Column[tuple[int, int]]):
    def _as_list(self, part: Array) -> list[tuple[int, int]]:
        return list(zip(*part.T.tolist(), strict=True))


class WordColumn(_Column[int | None]):
    def _as_list(self, part: Array) -> list[int | None]:
        return [None if word == NO_WORD else word for word in part.tolist()]


def span_array(spans: Sequence[tuple[int, int]]) -> Array:
    """Turn offsets into an array that has one (start, end) row for each token."""
    if isinstance(spans, SpanColumn):
        return spans.array
    return np.fromiter(chain.from_iterable(spans), np.int32, 2 * len(spans)).reshape(-1, 2)


def word_array(word_ids: Sequence[int | None]) -> Array:
    if isinstance(word_ids, WordColumn):
        return word_ids.array
    return np.array([NO_WORD if word is None else word for word in word_ids], np.int32)


def part_of(column: Sequence[T], part: slice) -> Sequence[T]:
    """Return `column[part]`, but keep an array as an array, where slicing would make a list of it."""
    return type(column)(column.array[part]) if isinstance(column, _Column) else column[part]


def positions_of(values: Sequence[int], value: int) -> Iterator[int]:
    """Yield each index at which a value occurs. `list.index` does the searching, because it is fast."""
    position = -1
    with suppress(ValueError):
        while True:
            position = values.index(value, position + 1)
            yield position
