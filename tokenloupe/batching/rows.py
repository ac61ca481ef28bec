"""Read typed or pasted lines as the rows of a batch."""

import re
from dataclasses import dataclass
from itertools import zip_longest

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.wording import count

_LIST_OF_IDS = re.compile(r"\[\s*-?\d+(?:[,\s]+-?\d+){2}")


@dataclass(frozen=True)
class TypedRows:
    texts: tuple[str, ...]
    pairs: tuple[str, ...] | None
    blank_lines: int = 0
    """Lines between the rows that were left out."""
    split_at_tabs: bool = False


def read_rows(first: str, second: str = "") -> TypedRows:
    """One text a line. Second texts come line for line from `second`, or after a tab as a spreadsheet pastes them."""
    lines = list(zip_longest(_lines(first), _lines(second), fillvalue=""))
    rows = [(text, pair) for text, pair in lines if text or pair]
    if not rows:
        raise TokenloupeError("There are no rows yet.", "Type a few texts, one on each line.")
    texts, pairs = zip(*rows, strict=True)
    blank = len(lines) - len(rows)
    if any(pairs):
        _check_partners(lines)
        return TypedRows(texts, pairs, blank)
    if all(text.count("\t") == 1 for text in texts):
        texts, pairs = zip(*(text.split("\t") for text in texts), strict=True)
        if all(map(str.strip, texts + pairs)):
            return TypedRows(texts, pairs, blank, split_at_tabs=True)
    return TypedRows(tuple(text for text, _ in rows), None, blank)


def is_printed_batch(text: str) -> bool:
    """Whether a paste is mostly lists of numbers, as a printed tensor is, and so was not meant as texts."""
    start = text[:2_000]
    return bool(_LIST_OF_IDS.search(start)) and 5 * sum(map(str.isdigit, start)) > sum(map(str.isalpha, start))


def _lines(text: str) -> list[str]:
    """A line of white space is blank, and blank lines at the end do not count."""
    lines = [line if line.strip() else "" for line in text.replace("\r\n", "\n").split("\n")]
    while lines and not lines[-1]:
        lines.pop()
    return lines


def _check_partners(lines: list[tuple[str, str]]) -> None:
    lonely = [number for number, (text, pair) in enumerate(lines, 1) if bool(text) != bool(pair)]
    if lonely:
        missing = "second text" if lines[lonely[0] - 1][0] else "first text"
        others = f" ({count(len(lonely), 'line')} lack a partner)" if len(lonely) > 1 else ""
        raise TokenloupeError(
            f"Line {lonely[0]:,} has no {missing}{others}.", "Give every line both texts, or empty the second box."
        )
