"""What CSV files and spreadsheets share: finding the header among the first rows, and checking rows against it."""

import re
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import cast

from tokenloupe.auditing.reading.column_names import is_familiar
from tokenloupe.auditing.reading.data_file import Position
from tokenloupe.auditing.reading.table import BLANK, Problem, Record, Table, column_key
from tokenloupe.errors import TokenloupeError
from tokenloupe.wording import count, quoted

Row = tuple[int, list[str]]
SAMPLE_ROWS = 200
_MOST_TITLE_ROWS = 20
_NUMBER = re.compile(r"[-+]?\d[\d.,:/ -]*")


class Grid(Table):
    header_line = 0
    header: Sequence[str] = ()
    """As the file spells it."""
    too_wide_advice = ""

    @abstractmethod
    def rows(self, position: Position) -> Iterator[Record]:
        """Every row below the header, with all of its cells."""

    def take_header(self, sample: Sequence[Row], expected: Sequence[str]) -> None:
        """`expected` holds the column names that the user gave."""
        filled = [(line, cells) for line, cells in sample if any(map(str.strip, cells))]
        if not filled:
            raise TokenloupeError(f"{self.file.title} has no rows that can be read. Check that it is the right file.")
        line = self.file.options.header_line
        self.header_line = self._find_header(filled, expected) if line is None else line
        self.header = dict(filled).get(self.header_line, ())
        if self.header_line and not self.header:
            raise TokenloupeError(
                f"No header starts on {self.unit} {self.header_line:,} of {self.file.title}. Give the header's "
                f"{self.unit}, counting from 1, or 0 if there is none (--header-line)."
            )
        width = Counter(len(cells) for _, cells in filled).most_common(1)[0][0]
        self.columns = _distinct_names(self.header or [""] * width)
        if filled[0][0] < self.header_line:
            self.notes.append(f"The header is on {self.unit} {self.header_line:,}; what is above it was not read.")

    def records(self, columns: Sequence[str], position: Position) -> Iterator[Record]:
        indices = [self.columns.index(name) for name in columns]
        width = len(self.columns)
        needed = max((place + 1 for place, name in enumerate(self.header) if name.strip()), default=width)
        header = list(self.header) if width > 1 else None
        for line, cells in self.rows(position):
            if isinstance(cells, Problem):
                yield line, cells
            elif not (cells and cells[0].strip()) and not any(map(str.strip, cells)):
                yield line, BLANK
            elif cells == header:
                yield line, Problem("malformed", "repeats the header")
            elif len(cells) == width or (len(cells) > width and not any(map(str.strip, cells[width:]))):
                yield line, [cells[index] for index in indices]
            else:
                shape = f"has {count(len(cells), 'field')} where {width:,} are expected"
                if len(cells) > width:
                    yield line, Problem("malformed", shape + self.too_wide_advice)
                    continue
                if len(cells) < needed:
                    yield line, Problem("incomplete", shape)
                yield line, [cells[index] if index < len(cells) else "" for index in indices]

    def _find_header(self, rows: Sequence[Row], expected: Sequence[str]) -> int:
        widths = Counter(_width(cells) for _, cells in rows)
        usual = max(widths, key=lambda width: (widths[width], width))
        top = list(rows[:_MOST_TITLE_ROWS])
        # A title fills its first cell only, even where a spreadsheet has padded it with delimiters.
        margin = min(next(place for place, cell in enumerate(cells) if cell.strip()) for _, cells in rows)
        candidates = [row for row in top if _width(row[1]) >= min(usual, margin + 2) and len(row[1]) * 2 > usual] or top
        keys = set(map(column_key, expected))

        def evidence(row: Row) -> int:
            below = [cells for line, cells in rows if line > row[0]]
            names = sum(2 * (column_key(cell) in keys) + is_familiar(cell) for cell in row[1])
            return 0 if names < 2 and len(row[1]) > 1 and _looks_like_data(row[1], below, strictly=True) else names

        # Only so far down: further on, a label such as "question" would pass for a header.
        for row in candidates[:1] + [row for row in candidates[1:4] if not _looks_like_data(row[1], [])]:
            if evidence(row) and (row is candidates[0] or not self._could_head(candidates[0], rows, len(row[1]))):
                return row[0]
        if self._could_head(candidates[0], rows, 0):
            return candidates[0][0]
        line, cells = candidates[0]
        raise TokenloupeError(
            f"{self.unit.capitalize()} {line:,} of {self.file.title}, {quoted(', '.join(cells), 60)}, could be a "
            f"header or data. Set the header line to {line} if it names the columns, or to 0 if the file has no "
            "header (--header-line)."
        )

    @staticmethod
    def _could_head(row: Row, rows: Sequence[Row], rival_width: int) -> bool:
        below = [cells for line, cells in rows if line > row[0]]
        is_plain = _width(row[1]) >= rival_width != 1 and not row[1][0].startswith("#") and ":" not in row[1][0]
        return (is_plain or not rival_width) and not _looks_like_data(row[1], below)


def readable_rows(records: Sequence[Record]) -> list[Row]:
    return [cast(Row, record) for record in records if not isinstance(record[1], Problem)]


def _width(cells: Sequence[str]) -> int:
    return max((place + 1 for place, cell in enumerate(cells) if cell.strip()), default=0)


def _looks_like_data(cells: Sequence[str], below: Sequence[list[str]], *, strictly: bool = False) -> bool:
    """Column names are short, are not numbers, and do not come up again as values."""
    others = [row for row in below if row != cells]
    for place, cell in enumerate(map(str.strip, cells)):
        if cell and any(place < len(row) and row[place].strip() == cell for row in others):
            return True
        if not strictly and (_NUMBER.fullmatch(cell) or len(cell.split()) > 4 or cell.endswith((".", "?", "!", "。"))):
            return True
    return False


def _distinct_names(header: Sequence[str]) -> tuple[str, ...]:
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = " ".join(cell.encode(errors="replace").decode().replace("\ufeff", "").split()) or f"column {number}"
        while name in names:
            name = f"{name} ({number})"
        names[name] = None
    return tuple(names)
