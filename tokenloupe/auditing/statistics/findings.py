"""Which rows have which finding. The rules and their severities are Explore's."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from tokenloupe.auditing.statistics.replies import Replies
from tokenloupe.data.arrays import Numbers
from tokenloupe.findings.codes import CODES, outranked_by
from tokenloupe.findings.finding import Severity
from tokenloupe.findings.subjects.truncation import fault_of_cut

RowSeverities = Mapping[str, Severity]
"""The severity of each code that one row has."""


class Verdict(NamedTuple):
    """A code with its severity. The same code can be an error in one row and a note in another."""

    code: str
    severity: Severity


def rows_by_verdict(rows: Iterable[tuple[int, RowSeverities]]) -> dict[Verdict, Numbers]:
    found: dict[tuple[str, Severity], list[int]] = {}
    for row, severities in rows:
        for verdict in severities.items():
            found.setdefault(verdict, []).append(row)
    return {Verdict(*verdict): np.array(own, np.int32) for verdict, own in found.items()}


def declared(code: str) -> Verdict:
    """Return a code with the severity that its rule declares."""
    return Verdict(code, CODES[code].severity)


TOO_LONG = declared("over-model-limit")


def with_cut_replies(
    found: Mapping[Verdict, Numbers], replies: Replies, max_length: int | None
) -> dict[Verdict, Numbers]:
    """Give each row that loses trained tokens at a max length its fault, in place of those that it outranks.

    The rows' IDs are gone by now, so this works from where their trained tokens lie.
    """
    result, cut = dict(found), replies.truncated_rows(max_length)
    kept = replies.trained_in_rows(int(cut.max(initial=0)) + 1, max_length)[cut]
    for keeps_a_label in (True, False):
        fault, rows = fault_of_cut(keeps_a_label=keeps_a_label), cut[(kept > 0) == keeps_a_label]
        hidden = outranked_by([fault])
        result = {one: np.setdiff1d(own, rows) if one.code in hidden else own for one, own in result.items()}
        result = with_rows(result, declared(fault.code), rows)
    return result


def with_rows(found: Mapping[Verdict, Numbers], verdict: Verdict, rows: Numbers) -> dict[Verdict, Numbers]:
    return {**found, verdict: np.union1d(found.get(verdict, rows), rows)}
