"""Give each token of a conversation or a completion its label, and its role, such as "user" or "prompt"."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from operator import itemgetter
from typing import TypeVar

from tokenloupe.core.arrays import SpanColumn
from tokenloupe.core.rows import IGNORED_LABEL, Role, Row, Span
from tokenloupe.encoding.result import Encoded

T = TypeVar("T")


def tokens_overlapping(offsets: Sequence[Span], span: Span) -> slice:
    """Find the tokens that hold any character of a span. transformers makes its assistant mask in the same way."""
    if isinstance(offsets, SpanColumn):  # Reading its spans one by one would be far slower.
        first = bisect_right(offsets.array[:, 1], span[0])
        return slice(first, bisect_left(offsets.array[:, 0], span[1], first))
    first = bisect_right(offsets, span[0], key=itemgetter(1))
    return slice(first, bisect_left(offsets, span[1], first, key=itemgetter(0)))


def span_labels(ids: Sequence[int], offsets: Sequence[Span], trained: Iterable[Span]) -> list[int]:
    """Label each token that overlaps a trained span with its own ID, and every other token with -100.

    >>> span_labels([11, 22, 33], offsets=[(0, 3), (3, 7), (7, 11)], trained=[(5, 11)])
    [-100, 22, 33]
    """
    labels = [IGNORED_LABEL] * len(ids)
    for span in trained:
        tokens = tokens_overlapping(offsets, span)
        labels[tokens] = ids[tokens]
    return labels


def completion_labels(prompt_length: int, ids: Sequence[int]) -> list[int]:
    """Label the prompt's positions with -100, and each token after them with its own ID.

    >>> completion_labels(prompt_length=2, ids=[11, 22, 33, 44])
    [-100, -100, 33, 44]
    """
    return [*[IGNORED_LABEL] * min(prompt_length, len(ids)), *ids[prompt_length:]]


def label_rows(encoded: Encoded, labels: list[int] | None, roles: list[Role | None], leading: int = 0) -> Encoded:
    """Copy labels and roles onto a result's rows, and onto the tokens that truncation dropped.

    `labels` and `roles` cover one whole text with its special tokens, before truncation. `leading` is the number of
    special tokens before the text. Padding gets -100 and no role.
    """
    length = len(encoded.segments[0].input_ids)

    def for_row(values: list[T], blank: T, row: Row, kept: range) -> list[T]:
        if len(kept) == length and not row.padding:
            return values
        own = values[:leading] + values[leading + kept.start : leading + kept.stop] + values[leading + length :]
        is_padded_left = encoded.plan.padding and encoded.plan.padding.side == "left"
        return [blank] * row.padding + own if is_padded_left else own + [blank] * row.padding

    rows = []
    for row, kept in zip(encoded.rows, _kept_tokens(encoded, len(roles) - length), strict=True):
        lost = slice(leading, leading + kept.start) if kept.start else slice(leading + kept.stop, leading + length)
        dropped = tuple(replace(one, labels=labels and labels[lost], roles=roles[lost]) for one in row.dropped)
        own_labels = None if labels is None else for_row(labels, IGNORED_LABEL, row, kept)
        rows.append(replace(row, labels=own_labels, roles=for_row(roles, None, row, kept), dropped=dropped))
    return replace(encoded, rows=tuple(rows))


def _kept_tokens(encoded: Encoded, special: int) -> Iterator[range]:
    """Yield the range of the text's tokens that each row holds. A window repeats `stride` tokens of the one before."""
    rule, length, passed = encoded.plan.truncation, len(encoded.segments[0].input_ids), 0
    for row in encoded.rows:
        count = len(row) - row.padding - special
        start = length - passed - count if rule and rule.side == "left" else passed
        yield range(start, start + count)
        passed += max(count - rule.stride, 0) if rule else 0
