"""Which rows have which finding. The rules and their severities are Explore's."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from tokenloupe.auditing.statistics.replies import Replies
from tokenloupe.data.arrays import Numbers
from tokenloupe.findings.codes import CODES
from tokenloupe.findings.finding import Severity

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


def after_truncation(
    found: Mapping[Verdict, Numbers], replies: Replies | None, max_length: int | None, shared: Numbers | None = None
) -> dict[Verdict, Numbers]:
    """The findings at a max length, with the most urgent first.

    The rows' IDs are gone by now, so this works from where their trained tokens lie. A test holds it to Explore.
    """
    result = dict(found)
    if replies and len(cut := replies.truncated_rows(max_length)):
        keeps_some = replies.trained_in_rows(int(cut[-1]) + 1, max_length)[cut] > 0
        for verdict in [verdict for verdict in result if verdict.code == "eos-not-trained"]:
            result[verdict] = np.setdiff1d(result[verdict], cut)
        for code, rows in (("reply-truncated", cut[keeps_some]), ("no-trained-token", cut[~keeps_some])):
            verdict = Verdict(code, CODES[code].severity)
            result[verdict] = np.union1d(result.get(verdict, rows), rows)
    if shared is not None and max_length:
        same = Verdict("pair-identical", CODES["pair-identical"].severity)
        rows = np.flatnonzero(shared >= max_length)
        result[same] = np.union1d(result.get(same, rows), rows)
    ranks = {code: rank for rank, code in enumerate(CODES)}
    order = sorted(result, key=lambda verdict: (verdict.severity == "note", ranks[verdict.code]))
    return {verdict: result[verdict] for verdict in order if len(result[verdict])}
