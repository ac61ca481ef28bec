"""Put an audit's findings into words, with the rows that have them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tokenloupe.auditing.statistics.findings import Verdict
from tokenloupe.auditing.statistics.result import Audit
from tokenloupe.auditing.statistics.summary import row_findings
from tokenloupe.core.wording import count, listing, visible
from tokenloupe.data.arrays import Numbers
from tokenloupe.findings.codes import CODES
from tokenloupe.findings.finding import AuditWording, Severity

_ROWS_NAMED = 5


@dataclass(frozen=True)
class RowsFinding:
    """What several rows have in common."""

    code: str
    severity: Severity
    rows: int
    share: str
    """Such as "3 of 90 rows"."""
    where: str
    """The first of the rows, by their places in the data."""
    detail: str

    @property
    def headline(self) -> str:
        rule = CODES[self.code]
        if rule.in_audit is None or (self.severity == "note" and rule.severity != "note"):
            return f"{rule.title}, in {self.share}."
        return f"{self.share} {rule.in_audit.one if self.rows == 1 else rule.in_audit.several}."

    @property
    def message(self) -> str:
        return f"{self.headline} See {self.where}. {self.detail}".strip()


def describe_findings(audit: Audit, max_length: int | None) -> list[RowsFinding]:
    """The most urgent come first."""
    return [
        RowsFinding(
            *verdict,
            rows=len(rows),
            share=f"{len(rows):,} of {count(len(audit.rows), 'row')}",
            where=_where(audit, rows),
            detail=_detail(audit, verdict),
        )
        for verdict, rows in row_findings(audit, max_length).items()
    ]


def _detail(audit: Audit, verdict: Verdict) -> str:
    wording = CODES[verdict.code].in_audit or AuditWording("", "", "")
    is_excused = verdict.severity == "note" and audit.columns.row_format in ("completion", "preference")
    return (is_excused and wording.note_on_completions) or audit.messages.get(verdict) or wording.detail


def places(audit: Audit, rows: Numbers) -> list[dict[str, Any]]:
    """Where each row is in the data. A row of a batch has that batch's number as its line."""
    found = []
    firsts = np.cumsum([0, *(file.rows for file in audit.files)])
    for row, number in zip(rows.tolist(), audit.file_numbers(rows), strict=True):
        table, line = audit.files[number].table, int(audit.rows.lines[row])
        found.append({"row": row + 1, "file": table.file.name, "unit": table.unit, "line": line})
        if audit.holds_batches:
            earlier = audit.rows.lines[firsts[number] : row]
            found[-1]["row_in_batch"] = len(earlier) - int(np.searchsorted(earlier, line)) + 1
    return found


def place_name(place: dict[str, Any], *, with_file: bool) -> str:
    name = f"{place['unit']} {place['line']:,}"
    if "row_in_batch" in place:
        return f"row {place['row_in_batch']:,} of {name}" + (f" in {visible(place['file'])}" if with_file else "")
    return f"row {place['row']:,} ({visible(place['file'])}, {name})" if with_file else name


def _where(audit: Audit, rows: Numbers) -> str:
    first = places(audit, rows[:_ROWS_NAMED])
    names = [place_name(place, with_file=False) for place in first]
    if len(audit.files) > 1 or len(set(names)) < len(names):  # A list of records can stand on one line.
        names = [place_name(place, with_file=True) for place in first]
    return listing([*names, *([f"{len(rows) - len(names):,} more"] if len(rows) > len(names) else [])], _ROWS_NAMED + 1)
