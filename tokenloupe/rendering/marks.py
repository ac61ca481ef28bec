"""What stands out among a row's drawn tokens. Each function gives indices into them."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import Any

from tokenloupe.core.rows import Row, Span
from tokenloupe.encoding.result import Encoded

_LINE_ENDS = re.compile("\n+")


def overlap(result: Encoded, row_index: int) -> set[int]:
    """Positions of a window that repeat the window before it, in a text that the window moves along."""
    row, before = result.rows[row_index], result.rows[row_index - 1]
    if row_index == 0 or before.sample != row.sample or not result.settings.stride:
        return set()
    repeated: set[int] = set()
    for sequence_id in (0, 1):
        mine, theirs = _positions(row, sequence_id), _positions(before, sequence_id)
        if mine.keys() != theirs.keys():
            repeated.update(position for token, position in mine.items() if token in theirs)
    return repeated


def line_starts(text: str, tokens: Sequence[int], spans: Sequence[Span]) -> Iterator[tuple[int, bool]]:
    """The tokens that start a line of `text`, and whether a blank line comes before each."""
    for line_end in _LINE_ENDS.finditer(text, spans[0][0], spans[-1][1]):
        # A token that holds the line feed and the next line's indent belongs to that line.
        following = bisect_right(spans, line_end.end(), key=lambda span: span[1])
        if following < len(tokens):
            yield tokens[following], len(line_end[0]) > 1


def message_starts(result: Encoded, spans: Sequence[Span | None]) -> Iterator[int]:
    """The tokens of an estimate that start a message or the reply. Its text has no line feeds to part them."""
    assert result.chat is not None
    starts = set(result.chat.line_starts)
    return (index for index, span in enumerate(spans) if index and span and span[0] in starts)


def boundary(result: Encoded, spans: Sequence[Span | None]) -> Iterator[tuple[int, str]]:
    """The completion's first token, which either starts at the boundary or lies across it."""
    if result.prompt is None:
        return
    end = len(result.prompt.segments[0].text)
    reached = 0
    for index, span in enumerate(spans):
        if span and span[1] > end:
            # Offsets can leave out a token's leading space.
            if reached or span[0] <= end + 1:
                yield index, "across-boundary" if span[0] < end else "boundary"
            return
        reached = span[1] if span else reached


def _positions(row: Row, sequence_id: int) -> dict[Any, int]:
    tokens = zip(row.sequence_ids or (), row.word_ids or (), row.offset_mapping or (), row.input_ids, strict=False)
    return {token: position for position, token in enumerate(tokens) if token[0] == sequence_id}
