"""Refuse a workbook whose few cells lie far apart: its reader takes memory for every empty cell between them."""

import re
import zipfile
import zlib
from contextlib import suppress
from functools import reduce

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.data.data_file import DataFile

_MAX_EMPTY_CELLS = 5_000_000
_SCANNED_BYTES = 8 << 20
# No cell is written in fewer bytes than this.
_CELL_BYTES = 15
# A cell that closes at once has only a style, and takes no memory.
_FILLED_CELL = re.compile(rb'c r="([A-Z]{1,3})(\d{1,7})"[^>/]*>')
_LAST_CELL = re.compile(rb'dimension ref="\w+:([A-Z]{1,3})(\d{1,7})"')


def refuse_stray_cells(file: DataFile) -> None:
    # Other kinds of workbook, and damaged ones, are left to the reader.
    damaged = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)
    with file.open() as stream, suppress(*damaged), zipfile.ZipFile(stream) as archive:
        for sheet in archive.infolist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", sheet.filename):
                with archive.open(sheet) as xml:
                    _check(file, xml.read(_SCANNED_BYTES), sheet.file_size)


def _check(file: DataFile, xml: bytes, size: int) -> None:
    if not (cells := (_FILLED_CELL if len(xml) == size else _LAST_CELL).findall(xml)):
        return
    column = max({letters for letters, _ in cells}, key=_column_number)
    row = max(int(digits) for _, digits in cells)
    if _column_number(column) * row > size // _CELL_BYTES + _MAX_EMPTY_CELLS:
        raise TokenloupeError(
            f"{file.title} has a sheet that is nearly empty, yet reaches to {column.decode()}{row}, which would "
            "take too much memory to read.",
            "Delete the stray cells (Ctrl+End goes there), or save the data as CSV.",
        )


def _column_number(letters: bytes) -> int:
    """A is 1, and AA is 27."""
    return reduce(lambda number, letter: number * 26 + letter - ord("A") + 1, letters, 0)
