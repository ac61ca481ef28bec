"""Which column plays which part: guessed from the file, or matched to what the user typed."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import islice

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.wording import listing, quoted
from tokenloupe.data import open_table
from tokenloupe.data.column_names import LABEL_NAMES, SLICE_NAMES, SPLIT_NAMES, TEXT_NAMES
from tokenloupe.data.data_file import DataFile, Position
from tokenloupe.data.table import Nested, Problem, Table, column_key

_SAMPLE_RECORDS = 200
_MAX_COLUMNS_SAMPLED = 200


@dataclass(frozen=True)
class Columns:
    text: str | None = None
    """None leaves it to be guessed."""
    pair: str | None = None
    groups: tuple[str, ...] = ()
    """Labels and slices: rates are given for each of their values."""
    split: str | None = None

    @property
    def names(self) -> list[str]:
        return [name for name in (self.text, self.pair, *self.groups, self.split) if name is not None]


@dataclass(frozen=True)
class Preview:
    """A file's columns, and a first guess at their parts."""

    columns: tuple[str, ...]
    text: str
    label: str | None
    slice: str | None
    split: str | None


def preview(file: DataFile) -> Preview:
    table = open_table(file)
    text = guess_text_column(table)
    others = [name for name in table.columns if name != text]
    return Preview(table.columns, text, *(_named(others, names) for names in (LABEL_NAMES, SLICE_NAMES, SPLIT_NAMES)))


def resolve(columns: Columns, table: Table) -> Columns:
    """The same choice in the file's own spelling, with the text column settled."""
    pair, split = (None if name is None else find_column(table, name) for name in (columns.pair, columns.split))
    groups = tuple(dict.fromkeys(find_column(table, name) for name in columns.groups))
    if columns.text is not None:
        return Columns(find_column(table, columns.text), pair, groups, split)
    text = guess_text_column(table, taken=[pair, *groups, split])
    if len(table.columns) > 1 and column_key(text) != "text":
        table.notes.append(f"The text column was guessed to be {quoted(text)}; --text-column chooses another.")
    return Columns(text, pair, groups, split)


def find_column(table: Table, name: str) -> str:
    if name in table.columns:
        return name
    alike = [column for column in table.columns if column_key(column) == column_key(name)]
    if len(alike) == 1:
        return alike[0]
    close = alike or get_close_matches(name, table.columns, n=1)
    raise TokenloupeError(
        f"{table.file.title} has no column named {quoted(name)}. "
        + (f"Did you mean {quoted(close[0])}? " if close else "")
        + f"It has {listing([quoted(column) for column in table.columns], 12)}."
    )


def guess_text_column(table: Table, taken: Sequence[str | None] = ()) -> str:
    """The column with a usual name for text, or else the one with the most words."""
    names = [name for name in table.columns if name not in taken][:_MAX_COLUMNS_SAMPLED]
    if len(names) == 1:
        return names[0]
    if not names:
        raise TokenloupeError(f"{table.file.title} has no column left for the text. Name one (--text-column).")
    if named := _named(names, TEXT_NAMES[:1]):
        return named
    records = islice(table.records(names, Position()), _SAMPLE_RECORDS)
    rows = [cells for _, cells in records if not isinstance(cells, Problem)]
    wordiness = {name: sum(_wordiness(cells[place]) for cells in rows) for place, name in enumerate(names)}
    # A column named "question" that holds numbers is not the text.
    worded = [name for name in names if wordiness[name] > 0]
    return _named(worded, TEXT_NAMES) or max(names, key=wordiness.__getitem__)


def _wordiness(cell: str) -> int:
    """Letters count, so that scripts without spaces do; spaces count more, so that long identifiers do not win."""
    start = "" if isinstance(cell, Nested) else cell[:500]
    return sum(map(str.isalpha, start)) + 10 * start.count(" ") + 3 * sum(not sign.isascii() for sign in start)


def _named(columns: Sequence[str], usual: Sequence[str]) -> str | None:
    by_key = {column_key(name): name for name in reversed(columns)}
    return next((by_key[name] for name in usual if name in by_key), None)
