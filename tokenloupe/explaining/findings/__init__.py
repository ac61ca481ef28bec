"""Findings: what happened to this input, where, and how to fix it."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from tokenloupe.encoding.result import Encoded
from tokenloupe.explaining.findings.finding import Finding

if TYPE_CHECKING:
    from tokenloupe.tokenizer import Tokenizer

__all__ = ["RULES", "Finding", "find"]

RULES: tuple[Callable[[Tokenizer, Encoded], Finding | None], ...] = ()


def find(tokenizer: Tokenizer, encoded: Encoded) -> tuple[Finding, ...]:
    return tuple(finding for rule in RULES if (finding := rule(tokenizer, encoded)))
