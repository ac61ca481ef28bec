"""What one pass over a data set leaves: enough to answer for any max length without tokenizing again."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tokenloupe.auditing.arrays import Numbers
from tokenloupe.auditing.chunks import RowProblem
from tokenloupe.auditing.columns import Columns
from tokenloupe.auditing.counting import Method
from tokenloupe.auditing.duplicates import Overlap
from tokenloupe.auditing.grouping import Grouping
from tokenloupe.auditing.lengths import Lengths
from tokenloupe.auditing.words import Words
from tokenloupe.data.table import ProblemKind, Table


@dataclass(frozen=True)
class AuditedFile:
    table: Table
    columns: Columns
    """In this file's own spelling."""
    rows: int


@dataclass(frozen=True, eq=False)
class Rows:
    """One entry for each audited row, in the order of the files."""

    lines: Numbers
    lengths: Numbers
    """With special tokens, before truncation."""
    unknowns: Numbers
    same_text: Numbers
    """The first row with the same text, which may be the row itself."""
    same_ids: Numbers

    def __len__(self) -> int:
        return len(self.lines)


@dataclass(frozen=True, eq=False)
class Audit:
    checkpoint: str
    model_limit: int | None
    special_tokens: int
    """How many the tokenizer adds to each row."""
    method: Method
    files: tuple[AuditedFile, ...]
    rows: Rows
    groups: tuple[Grouping, ...]
    splits: Grouping | None
    overlaps: tuple[Overlap, ...]
    words: Words
    problem_counts: Mapping[ProblemKind, int]
    problems: tuple[RowProblem, ...]
    notes: tuple[str, ...]

    @property
    def columns(self) -> Columns:
        return self.files[0].columns

    @property
    def groupings(self) -> tuple[Grouping, ...]:
        """The label and slice columns, then the splits."""
        if self.splits is None:
            return self.groups
        return (*(group for group in self.groups if group.column != self.splits.column), self.splits)

    @cached_property
    def lengths(self) -> Lengths:
        return Lengths(*np.unique(self.rows.lengths, return_counts=True))

    @cached_property
    def unknown_tokens(self) -> int:
        return int(self.rows.unknowns.sum(dtype=np.int64))

    @property
    def memory_bytes(self) -> int:
        arrays = [*vars(self.rows).values(), *(grouping.codes for grouping in self.groupings)]
        values = sum(len(value) + 60 for grouping in self.groupings for value in grouping.values)
        return int(sum(array.nbytes for array in arrays)) + values
