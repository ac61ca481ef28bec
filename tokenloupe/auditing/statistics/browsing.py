"""Find the rows worth looking at."""

import numpy as np

from tokenloupe.auditing.statistics.result import Audit
from tokenloupe.auditing.statistics.summary import row_findings, rows_by_code
from tokenloupe.data.arrays import Numbers

VIEWS = ("Longest", "Truncated", "With unknowns", "File order")


def find_rows(audit: Audit, view: str, max_length: int, among: Numbers | None = None) -> Numbers:
    """Row numbers from 0, most telling first. `view` may be a finding's code. `among` marks the rows to consider."""
    rows = audit.rows
    chosen = np.ones(len(rows), bool) if among is None else among
    if view not in VIEWS:
        found = rows_by_code(row_findings(audit, max_length))[view]
        return found[chosen[found]]
    if view == "File order":
        return np.flatnonzero(chosen)
    weights, floor = {
        "Longest": (rows.lengths, -1),
        "Truncated": (rows.lengths, max_length),
        "With unknowns": (rows.unknowns, 0),
    }[view]
    found = np.flatnonzero(chosen & (weights > floor))
    return found[np.argsort(-weights[found], kind="stable")]


def repeated_rows(audit: Audit) -> Numbers:
    """Every row that shares its IDs with another, each set together. Sets that cross splits come first."""
    first = audit.rows.same_ids
    found = np.flatnonzero(np.bincount(first)[first] > 1)
    crosses = np.zeros(len(first), bool)
    if audit.splits:
        crosses[first[audit.splits.codes != audit.splits.codes[first]]] = True
    return found[np.lexsort((first[found], ~crosses[first[found]]))]
