"""Gather a file's usable rows into chunks, and keep count of the rest."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tokenloupe.auditing.columns import Columns
from tokenloupe.data.data_file import Position
from tokenloupe.data.decoding import BAD_BYTES
from tokenloupe.data.table import Nested, Problem, ProblemKind, Table

MAX_LISTED = 1000
_MAX_ROWS = 20_000
_EMPTY = Problem("empty", "has no text")
_HALF_EMPTY = Problem("incomplete", "has only one text of the pair")
_NESTED = Problem("malformed", "holds a list or an object where text is expected")
_UNDECODABLE = Problem("malformed", "has bytes that are not valid in the file's encoding")
_SURROGATE = Problem("malformed", "has half of a character (a lone surrogate)")


@dataclass(frozen=True)
class Chunk:
    lines: Sequence[int]
    texts: Sequence[Sequence[str]]
    """The text column, and the pair column if there is one."""
    labels: Sequence[Sequence[str]]
    """The group columns, then the split column if there is one."""


@dataclass(frozen=True)
class RowProblem:
    file: str
    unit: str
    line: int
    kind: ProblemKind
    reason: str


class ProblemLog:
    """Counts every problem, and lists the first of each kind."""

    def __init__(self) -> None:
        self.counts: Counter[ProblemKind] = Counter()
        self.listed: list[RowProblem] = []
        self._last: tuple[Table, int, ProblemKind] | None = None

    def add(self, table: Table, line: int, problem: Problem) -> None:
        # A short row that then turns out to lack its text is one problem, not two.
        if self._last == (table, line, "incomplete"):
            if self.counts["incomplete"] <= MAX_LISTED:
                problem = Problem("malformed" if problem is _EMPTY else problem.kind, self.listed.pop().reason)
            self.counts["incomplete"] -= 1
        self._last = (table, line, problem.kind)
        self.counts[problem.kind] += 1
        if self.counts[problem.kind] <= MAX_LISTED:
            self.listed.append(RowProblem(table.file.name, table.unit, line, problem.kind, problem.reason))


def read_chunks(table: Table, columns: Columns, characters: int, log: ProblemLog, at: Position) -> Iterator[Chunk]:
    """Chunks of about so many characters."""
    sides = 1 if columns.pair is None else 2
    lines: list[int] = []
    rows: list[Sequence[str]] = []
    size = 0
    for line, cells in table.records(columns.names, at):
        if isinstance(cells, Problem):
            log.add(table, line, cells)
            continue
        if problem := _check(cells[0]) if sides == 1 else _check_pair(cells[0], cells[1]):
            log.add(table, line, problem)
            if problem.kind != "incomplete":
                continue
        lines.append(line)
        rows.append(cells)
        size += len(cells[0]) if sides == 1 else len(cells[0]) + len(cells[1])
        if size >= characters or len(rows) == _MAX_ROWS:
            yield _chunk(lines, rows, sides)
            lines, rows, size = [], [], 0
    if rows:
        yield _chunk(lines, rows, sides)


def _chunk(lines: list[int], rows: list[Sequence[str]], sides: int) -> Chunk:
    columns = [[row[place] for row in rows] for place in range(len(rows[0]))]
    return Chunk(lines, columns[:sides], columns[sides:])


def _check(text: str) -> Problem | None:
    if not text or text.isspace():
        return _EMPTY
    if isinstance(text, Nested):
        return _NESTED
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            return _UNDECODABLE if BAD_BYTES in text else _SURROGATE
    return None


def _check_pair(first: str, second: str) -> Problem | None:
    problems = [problem for problem in (_check(first), _check(second)) if problem]
    if problems == [_EMPTY]:
        return _HALF_EMPTY
    return next((problem for problem in problems if problem is not _EMPTY), _EMPTY if problems else None)
