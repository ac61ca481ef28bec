"""A result as plain JSON values, for `to_dict`, `--json` and the download."""

from collections.abc import Sequence
from typing import Any

from tokenloupe.core.versions import library_versions
from tokenloupe.encoding.result import Encoded
from tokenloupe.encoding.snippet import write_snippet
from tokenloupe.explaining.summary import summarize
from tokenloupe.findings import Finding


def to_dict(result: Encoded, findings: Sequence[Finding]) -> dict[str, Any]:
    return {
        "checkpoint": result.tokenizer.name,
        "commit": result.tokenizer.origin.commit,
        "settings": result.settings.changed(),
        "objective": result.objective,
        "is_estimate": result.is_estimate,
        "summary": list(summarize(result)),
        "rows": [row.to_dict() for row in result.rows],
        "findings": [finding.to_dict() for finding in findings],
        "remarks": list(result.remarks),
        "lacks": list(result.tokenizer.lacks),
        "versions": library_versions(),
        "snippet": write_snippet(result),
    }
