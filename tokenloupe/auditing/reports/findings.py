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
from tokenloupe.findings.finding import Severity

_ROWS_NAMED = 5
# What such rows do, in the plural and the singular, and why that matters.
_WORDING = {
    "no-trained-token": ("teach nothing", "teaches nothing", "Every label is -100."),
    "eos-not-trained": (
        "never teach the model to stop",
        "never teaches the model to stop",
        "The trained tokens do not end in an EOS or end-of-turn token.",
    ),
    "reply-truncated": ("lose trained tokens", "loses trained tokens", "This max length cuts a reply short, or off."),
    "boundary-merge": (
        "merge prompt and completion",
        "merges prompt and completion",
        "A token spans the boundary, so the labels start in the wrong place.",
    ),
    "labels-misaligned": (
        "have misaligned labels",
        "has misaligned labels",
        "They are shifted, or differ from the IDs.",
    ),
    "loss-on-padding": ("train on padding", "trains on padding", "Padded positions should have the label -100."),
    "mask-disagrees": ("have a wrong attention mask", "has a wrong attention mask", "It shows padding, or hides text."),
    "doubled-special-token": (
        "double a special token",
        "doubles a special token",
        "It was added twice, at the start or end.",
    ),
    "template-drops-input": (
        "lose something in the chat template",
        "loses something in the chat template",
        "Tools, a tool call or a message never reach the model.",
    ),
    "no-reply": (
        "have no message that counts as a reply",
        "has no message that counts as a reply",
        "Only the role “assistant” is trained, in exactly that spelling.",
    ),
    "pair-identical": (
        "have the same IDs as chosen and as rejected",
        "has the same IDs as chosen and as rejected",
        "They are the same as given, or this max length cuts off what differs. Such a pair teaches nothing.",
    ),
    "no-generation-block": (
        "have replies that the template does not mark",
        "has replies that the template does not mark",
        "transformers' assistant mask would be all zeros. Here each reply counts as trained, with its closing token.",
    ),
}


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
        if self.code not in _WORDING or (self.severity == "note" and CODES[self.code].severity != "note"):
            return f"{CODES[self.code].title}, in {self.share}."
        return f"{self.share} {_WORDING[self.code][self.rows == 1]}."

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
    if verdict == ("eos-not-trained", "note") and audit.columns.row_format in ("completion", "preference"):
        return "That is sound if your trainer appends it, as TRL does. Otherwise end each completion with the EOS."
    return audit.messages.get(verdict) or _WORDING.get(verdict.code, [""])[-1]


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
