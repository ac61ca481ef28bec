"""Rows of IDs that Explore has read and judged, cut down to what an audit keeps of them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tokenloupe.auditing.statistics.findings import RowSeverities, Verdict
from tokenloupe.core.inputs import Objective
from tokenloupe.encoding.result import Encoded
from tokenloupe.findings import severities_by_row


class CheckedRow(NamedTuple):
    ids: Sequence[int]
    labels: Sequence[int] | None
    """One for each ID, unless they are a sequence of their own."""
    objective: Objective | None
    padding: int
    examples: int
    """How many are packed into it."""
    severities: RowSeverities
    messages: Mapping[Verdict, str]


def checked_rows(encoded: Encoded) -> list[CheckedRow]:
    return [
        CheckedRow(row.input_ids, row.labels, encoded.objective, row.padding, len(row.extents), severities, {})
        for row, severities in zip(encoded.rows, severities_by_row(encoded), strict=True)
    ]
