"""The result of `Tokenizer.inspect`."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from tokenloupe.encoding.result import Encoded, Row
from tokenloupe.encoding.snippet import write_snippet
from tokenloupe.explaining.findings import Finding, find

if TYPE_CHECKING:
    from tokenloupe.tokenizer import Tokenizer


@dataclass(frozen=True, eq=False)
class Inspection:
    tokenizer: Tokenizer
    encoded: Encoded

    @property
    def rows(self) -> tuple[Row, ...]:
        return self.encoded.rows

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        return find(self.tokenizer, self.encoded)

    @property
    def snippet(self) -> str:
        return write_snippet(self.tokenizer.origin, self.encoded.inputs, self.encoded.settings)

    def to_dict(self) -> dict[str, Any]:
        """The whole result as plain JSON values."""
        return {
            "checkpoint": self.tokenizer.name,
            "settings": self.encoded.settings.changed(),
            "rows": [row.to_dict() for row in self.rows],
            "findings": [finding.to_dict() for finding in self.findings],
            "lacks": list(self.tokenizer.lacks),
            "snippet": self.snippet,
        }
