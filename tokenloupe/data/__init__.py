"""Read a data set as people save it. Every cell stays text, and every row that cannot be used is reported."""

import re
from collections.abc import Sequence

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.data.column_names import is_familiar
from tokenloupe.data.data_file import DataFile, Format
from tokenloupe.data.decoding import find_encoding, open_text
from tokenloupe.data.delimited import Delimited
from tokenloupe.data.json_records import JsonRecords
from tokenloupe.data.plain_lines import PlainLines
from tokenloupe.data.table import Table, column_key

_SIGNATURES: dict[bytes, Format] = {b"PAR1": "parquet", b"PK\x03\x04": "excel", b"\xd0\xcf\x11\xe0": "excel"}
_SUFFIXES: dict[str, Format] = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".psv"], "csv"),
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], "json"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".ods"], "excel"),
    ".parquet": "parquet",
}
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"')


def open_table(file: DataFile, expected: Sequence[str] = ()) -> Table:
    """`expected` holds any column names that the user gave, which help to find the header."""
    with file.open() as stream:
        signature = stream.read(4)
    if not signature:
        raise TokenloupeError(f"{file.title} is empty. Check that it is the right file, and that it was saved whole.")
    match file.options.format or _SIGNATURES.get(signature) or _SUFFIXES.get(file.suffix) or _sniff(file, expected):
        case "parquet":
            from tokenloupe.data.parquet import Parquet

            return Parquet(file)
        case "excel":
            from tokenloupe.data.excel import Excel

            return Excel(file, expected)
        case "json":
            return JsonRecords(file)
        case "csv":
            return Delimited(file, expected)
        case _:
            return PlainLines(file)


def _sniff(file: DataFile, expected: Sequence[str]) -> Format:
    """For a name such as .txt, which is also what Excel calls its tab-separated files."""
    if file.options.delimiter or file.options.header_line:
        return "csv"
    with open_text(file, find_encoding(file, [])) as text:
        start = text.read(1 << 16)
    if _JSON_START.match(start):
        return "json"
    lines = [line for line in start.splitlines() if line.strip()][:20]
    keys = set(map(column_key, expected))
    for line in lines[:5]:
        cells = [cell.strip('" ') for cell in re.split("[\t,;|]", line)]
        is_header = len(cells) > 1 and all(len(cell.split()) <= 2 for cell in cells)
        if is_header and any(is_familiar(cell) or column_key(cell) in keys for cell in cells):
            return "csv"
    return "csv" if len(lines) > 1 and all("\t" in line.strip() for line in lines) else "lines"
