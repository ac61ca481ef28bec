"""Excel and OpenDocument workbooks: .xlsx, .xlsm, .xlsb, .xls and .ods."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from inspect import signature
from itertools import islice
from typing import TYPE_CHECKING

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.messages import Message, Option
from tokenloupe.core.optional import needed_for
from tokenloupe.core.panics import explain_failure
from tokenloupe.core.wording import listing, quoted
from tokenloupe.data.column_names import is_familiar
from tokenloupe.data.data_file import DataFile, Position
from tokenloupe.data.grid import SAMPLE_ROWS, Grid, ParsedRow, Row
from tokenloupe.data.json_cells import as_text
from tokenloupe.data.stray_cells import refuse_stray_cells
from tokenloupe.data.table import column_key

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook


class Excel(Grid):
    unit = "row"

    def __init__(self, file: DataFile, expected: Sequence[str]) -> None:
        super().__init__(file)
        refuse_stray_cells(file)
        depth = SAMPLE_ROWS + (file.options.header_line or 0)
        with self._open() as workbook:
            sheets = (_sheet(workbook, name) for name in self._names(workbook))
            samples = {sheet.name: list(islice(_rows(sheet, Position()), depth)) for sheet in sheets}
        samples = {name: rows for name, rows in samples.items() if any(any(cells) for _, cells in rows)} or samples
        self.sheet = self._choose(samples, expected)
        self.take_header(samples[self.sheet], expected)

    def rows(self, position: Position) -> Iterator[ParsedRow]:
        with self._open() as workbook:
            sheet = _sheet(workbook, self.sheet)
        return (row for row in _rows(sheet, position) if row[0] > self.header_line)

    def _names(self, workbook: CalamineWorkbook) -> list[str]:
        from python_calamine import SheetVisibleEnum

        wanted = self.file.options.sheet
        if wanted is None:
            shown = [sheet.name for sheet in workbook.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
            return shown or workbook.sheet_names
        if found := [name for name in workbook.sheet_names if column_key(name) == column_key(wanted)]:
            return found[:1]
        sheets = listing([quoted(name) for name in workbook.sheet_names], 12)
        raise TokenloupeError(f"{self.file.title} has no sheet named {quoted(wanted)}.", f"Choose from {sheets}.")

    def _choose(self, samples: dict[str, list[Row]], expected: Sequence[str]) -> str:
        """The only sheet with content, or else the only one with a recognisable header."""
        if len(samples) == 1:
            return next(iter(samples))
        keys = set(map(column_key, expected))
        headed = [
            name
            for name, rows in samples.items()
            if any(column_key(cell) in keys if keys else is_familiar(cell) for _, row in rows[:10] for cell in row)
        ]
        if len(headed) != 1:
            sheets = listing([quoted(name) for name in samples], 12)
            raise TokenloupeError(
                f"{self.file.title} has several sheets: {sheets}.", "Name the one to read", Option("sheet"), "."
            )
        self.notes.append(f"Of its {len(samples)} sheets, {quoted(headed[0])} was read.")
        return headed[0]

    @contextmanager
    def _open(self) -> Iterator[CalamineWorkbook]:
        with needed_for("Reading a workbook"):
            from python_calamine import CalamineWorkbook

        advice = "If it is a zip archive, unpack it; if it has a password, save it without one."
        unreadable = f"{self.file.title} is not a workbook that can be read"
        with (
            self.file.open() as stream,
            explain_failure(lambda cause: Message(f"{unreadable} ({cause}).", f"{advice}")),
        ):
            yield CalamineWorkbook.from_filelike(stream)


def _sheet(workbook: CalamineWorkbook, name: str) -> CalamineSheet:
    """Read a sheet without its list of merged ranges, which changes no cell's value."""
    # From 0.12, python-calamine warns unless it is told whether to load that list. Older versions cannot be told.
    if "load_merged_cells" in signature(workbook.get_sheet_by_name).parameters:
        return workbook.get_sheet_by_name(name, load_merged_cells=False)
    return workbook.get_sheet_by_name(name)


def _rows(sheet: CalamineSheet, position: Position) -> Iterator[Row]:
    if sheet.start is None or sheet.end is None:
        return
    # The library starts at row 1, but at the first column in use.
    margin = [""] * sheet.start[1]
    for number, values in enumerate(sheet.iter_rows(), 1):
        position.rows_share = number / (sheet.end[0] + 1)
        yield number, [*margin, *map(_cell, values)]


def _cell(value: object) -> str:
    # A workbook stores every number as a float, the label 1 too.
    return as_text(int(value) if isinstance(value, float) and value.is_integer() else value)
