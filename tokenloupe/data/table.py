"""What every reader gives: named columns, and records whose cells are all text."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal
from unicodedata import normalize

from tokenloupe.data.data_file import DataFile, Position

ProblemKind = Literal["blank", "empty", "malformed", "incomplete"]
"""An incomplete row is audited as far as it goes. The other kinds are left out."""


@dataclass(frozen=True)
class Problem:
    kind: ProblemKind
    reason: str


BLANK = Problem("blank", "is blank")
Record = tuple[int, Sequence[str] | Problem]
"""A line number, with that row's cells or with what is wrong there."""


class Nested(str):
    """A cell that held a list or an object, written as JSON. It can be a label, but it is no text to tokenize."""


class Table(ABC):
    unit = "line"
    """What a record's number counts."""

    def __init__(self, file: DataFile) -> None:
        self.file = file
        self.is_gzipped = file.is_gzipped
        self.columns: tuple[str, ...] = ()
        self.notes: list[str] = []
        """Choices made on the user's behalf."""

    @abstractmethod
    def records(self, columns: Sequence[str], position: Position) -> Iterator[Record]:
        """Read the file from its start, giving the cells of these columns."""


def column_key(name: str) -> str:
    """Names that differ only in case, spaces, hyphens and underscores mean the same column."""
    return "_".join(normalize("NFC", name).casefold().replace("_", " ").replace("-", " ").split())
