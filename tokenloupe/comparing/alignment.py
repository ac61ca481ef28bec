"""Line up several tokenizers' tokens on the characters they came from.

    source   un    happiness     ?
    first    un    ha pp iness   ?        a column ends wherever every tokenizer has a boundary
    second   un    happiness     ?

Only the middle column is a disagreement. A space that one tokenizer folds into a word and another drops is none.
"""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

from tokenloupe.comparing.splits import Token
from tokenloupe.core.rows import Span

_VISIBLE = re.compile(r"\S+")


@dataclass(frozen=True)
class Column:
    span: Span
    cells: tuple[tuple[Token, ...], ...]
    """The tokens of each tokenizer. Empty where one makes no token of these characters."""
    differs: bool


def align(text: str, passage: Span, rows: Sequence[Sequence[Token]]) -> list[Column]:
    """Group the tokens of a passage into columns. `rows` has the tokens of each tokenizer.

    >>> from tokenloupe import load
    >>> from tokenloupe.comparing.splits import split
    >>> text, passage = "a puppeteer", (0, 11)
    >>> names = ["google-bert/bert-base-uncased", "openai-community/gpt2"]
    >>> columns = align(text, passage, [split(load(name), text, passage).passage for name in names])
    >>> [(text[slice(*column.span)], column.differs) for column in columns]
    [('a', False), ('puppeteer', True)]
    """
    cores = [[_core(text, token.span) for token in row] for row in rows]
    spans = _merged([core for row in cores for core in row])
    spans = sorted(spans + _uncovered(text, passage, spans))
    starts = [start for start, _ in spans]
    placed: list[list[list[tuple[Token, Span]]]] = [[[] for _ in rows] for _ in spans]
    for number, row in enumerate(rows):
        for token, core in zip(row, cores[number], strict=True):
            placed[bisect_right(starts, core[0]) - 1][number].append((token, core))
    return [
        Column(
            span,
            tuple(tuple(token for token, _ in cell) for cell in cells),
            differs=len({tuple((core, token.is_unknown) for token, core in cell) for cell in cells}) > 1,
        )
        for span, cells in zip(spans, placed, strict=True)
    ]


def _core(text: str, span: Span) -> Span:
    """A token's characters without the white space around them, unless that is all it has."""
    start, end = span
    if start == end:  # RoBERTa trims a space's offsets to nothing, just after the space.
        return (start - 1, start) if text[start - 1 : start].isspace() or start == len(text) else (start, start + 1)
    source = text[start:end]
    if source.isspace():
        return span
    return end - len(source.lstrip()), start + len(source.rstrip())


def _merged(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def _uncovered(text: str, passage: Span, covered: list[Span]) -> list[Span]:
    """Characters that every tokenizer dropped."""
    ends, starts = [passage[0], *(end for _, end in covered)], [*(start for start, _ in covered), passage[1]]
    return [match.span() for gap in zip(ends, starts, strict=True) for match in _VISIBLE.finditer(text, *gap)]
