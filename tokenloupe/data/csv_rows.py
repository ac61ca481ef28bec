"""Parse CSV row by row with the standard library, which knows each row's line and guesses no types."""

import csv
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from tokenloupe.data.grid import ParsedRow
from tokenloupe.data.table import Problem

ONE_COLUMN = "\x1f"
"""A delimiter that text does not hold, so that quotes are still understood."""
_MAX_FIELD_CHARACTERS = 16 * 1024 * 1024


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quotes: bool = True
    space_after_delimiter: bool = False


def parse(
    lines: Iterable[str],
    dialect: Dialect,
    line: int = 1,
    on_several_lines: Callable[[int, Sequence[str]], None] | None = None,
) -> Iterator[ParsedRow]:
    """After a broken quote it resumes on the next line, so that the quote swallows no later row."""
    csv.field_size_limit(max(csv.field_size_limit(), _MAX_FIELD_CHARACTERS))
    source = iter(lines)
    taken: list[str] = []
    again: deque[str] = deque()

    def feed() -> Iterator[str]:
        while again:
            # A second line would put this row inside a quote just where the broken row was, so it would end as badly.
            # Following it there from every line takes quadratic time.
            if taken:
                raise csv.Error
            taken.append(again.popleft())
            yield taken[-1]
        for text in source:
            taken.append(text)
            yield text

    while True:
        try:
            for cells in csv.reader(
                feed(),
                delimiter=dialect.delimiter,
                quoting=csv.QUOTE_MINIMAL if dialect.quotes else csv.QUOTE_NONE,
                skipinitialspace=dialect.space_after_delimiter,
                strict=True,
            ):
                if len(taken) > 1 and on_several_lines:
                    on_several_lines(line, taken)
                yield line, cells
                line += len(taken)
                taken.clear()
            return
        except csv.Error as error:
            too_long = "field limit" in str(error) and len(taken) == 1
            reason = "has a field of over 16 million characters" if too_long else "has a stray or unclosed quote"
            yield line, Problem("malformed", reason)
            line += 1
            again.extendleft(reversed(taken[1:]))
            taken.clear()
