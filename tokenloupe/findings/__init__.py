"""Findings: what happened to this input, where, and how to fix it.

Each code gives at most one finding, into which all its cases fold. The rules run on every keystroke, so each starts
with a cheap test that ordinary text fails.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.encoding.result import Encoded
from tokenloupe.findings.codes import CODES, graded
from tokenloupe.findings.finding import Finding, Severity
from tokenloupe.findings.fixes import with_working_fixes
from tokenloupe.findings.on_kinds.preference import merge_sides
from tokenloupe.findings.on_rows.cases import Case
from tokenloupe.findings.on_rows.faults import cases_of
from tokenloupe.findings.on_rows.weighing import identical_pairs
from tokenloupe.findings.row_checks import BareRow, Fault, row_faults

__all__ = ["BareRow", "Finding", "by_urgency", "find", "find_in_checkpoint", "row_severities", "severities_by_row"]

_RANKS = {code: rank for rank, code in enumerate(CODES)}


def find(encoded: Encoded) -> tuple[Finding, ...]:
    """All the findings on a result: errors first, then warnings, then notes."""
    if encoded.is_preference_pair:
        found = [*merge_sides(list(map(find, encoded.sides))), *_explain(encoded, identical_pairs(encoded))]
    else:
        found = [*_explain(encoded, cases_of(encoded)), *_run_rules(encoded)]
    return by_urgency(with_working_fixes(encoded, graded(finding)) for finding in found)


def find_in_checkpoint(tokenizer: LoadedTokenizer) -> tuple[Finding, ...]:
    """All the findings that need no input. Use as `tokenizer.derived(find_in_checkpoint)`."""
    rules = (code.on_checkpoint for code in CODES.values() if code.on_checkpoint)
    return by_urgency(graded(finding) for rule in rules if (finding := rule(tokenizer)))


def by_urgency(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    return tuple(sorted(findings, key=lambda finding: (finding.severity == "note", _RANKS[finding.code])))


def row_severities(tokenizer: LoadedTokenizer, row: BareRow) -> dict[str, Severity]:
    """The code and severity of each fault that `find` would report in this row. It words no message."""
    return _severities(row_faults(tokenizer, row))


def severities_by_row(encoded: Encoded) -> list[dict[str, Severity]]:
    """The same for each row of a result, such as a batch, whose rows are also weighed against one another."""
    faults: list[list[Fault]] = [[] for _ in encoded.rows]
    for case in cases_of(encoded):
        faults[case.number].append(case.fault)
    return list(map(_severities, faults))


def _severities(faults: Iterable[Fault]) -> dict[str, Severity]:
    severities: dict[str, Severity] = {}
    for fault in faults:
        if fault.is_note:
            severities.setdefault(fault.code, "note")
        else:
            severities[fault.code] = CODES[fault.code].severity
    return severities


def _explain(encoded: Encoded, all_cases: list[Case]) -> Iterator[Finding]:
    by_code: dict[str, list[Case]] = {}
    for case in all_cases:
        by_code.setdefault(case.fault.code, []).append(case)
    for code, cases in by_code.items():
        explain, serious = CODES[code].explain, [case for case in cases if not case.fault.is_note]
        assert explain, f"{code} is a fault of a row, so its declaration needs `explain`"
        yield explain(encoded, serious) if serious else replace(explain(encoded, cases), severity="note")


def _run_rules(encoded: Encoded) -> Iterator[Finding]:
    for code in CODES.values():
        rule = code.on_any or (code.on_text if encoded.kind != "ids" else code.on_ids)
        if rule and (finding := rule(encoded.tokenizer, encoded)):
            yield finding
