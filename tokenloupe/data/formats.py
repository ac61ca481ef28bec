"""Work out a file's format, or name what it is if it cannot be read."""

import re
from collections.abc import Sequence

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.messages import Option
from tokenloupe.data.column_names import is_familiar
from tokenloupe.data.conll import looks_like_conll
from tokenloupe.data.data_file import DataFile, Format
from tokenloupe.data.decoding import find_encoding, open_text, split_lines
from tokenloupe.data.table import column_key

SUFFIXES: dict[str, Format] = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".psv"], "csv"),
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], "json"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".ods"], "excel"),
    **dict.fromkeys([".conll", ".conllu", ".iob", ".iob2", ".bio"], "conll"),
    **dict.fromkeys([".arrow", ".feather"], "arrow"),
    ".parquet": "parquet",
}
_SIGNATURES: dict[bytes, Format] = {
    b"PAR1": "parquet",
    b"ARROW1": "arrow",
    b"\xff\xff\xff\xff": "arrow",
    b"PK\x03\x04": "excel",
    b"\xd0\xcf\x11\xe0": "excel",
}
_LFS_POINTER = re.compile(rb"(\xef\xbb\xbf)?\s*version https://git-lfs")
_JSON_START = re.compile(r'\s*(\[\s*){0,2}\{\s*"')
_HTML_START = re.compile(r"\s*(<\?xml[^>]*>\s*)?<(!doctype html|html|table|head|meta)\b", re.IGNORECASE)
_SNIFFED_CHARACTERS = 1 << 16


def find_format(file: DataFile, expected: Sequence[str]) -> Format:
    """`expected` holds any column names that the user gave."""
    with file.open() as stream:
        start = stream.read(64)
    if not start:
        raise TokenloupeError(
            f"{file.title} is empty.", "Check that it is the right file, and that it was saved whole."
        )
    if _LFS_POINTER.match(start):
        raise TokenloupeError(f"{file.title} is a Git LFS pointer, not the data itself.", "Run `git lfs pull`.")
    signed = next((kind for signature, kind in _SIGNATURES.items() if start.startswith(signature)), None)
    named = SUFFIXES.get(file.suffix)
    if named in ("parquet", "arrow", "excel") and b"<" not in start[:4]:
        signed = signed or named
    return file.options.format or signed or _text_format(file, expected)


def _text_format(file: DataFile, expected: Sequence[str]) -> Format:
    named = SUFFIXES.get(file.suffix)
    with open_text(file, find_encoding(file, _SNIFFED_CHARACTERS)) as text:
        start = text.read(_SNIFFED_CHARACTERS)
    _refuse_markup(file, start)
    lines = split_lines(start)[: -1 if len(start) == _SNIFFED_CHARACTERS else None]
    if file.options.delimiter or file.options.header_line:
        return named or "csv"
    if named in (None, "csv") and file.options.header_line is None and looks_like_conll(lines):
        return "conll"
    if named:
        return named
    if _JSON_START.match(start):
        return "json"
    # Excel names its tab-separated files .txt.
    filled = [line.strip("\r\n") for line in lines if line.strip()][:20]
    if any(_heads_a_table(filled[place:], expected) for place in range(min(len(filled), 5))):
        return "csv"
    return "csv" if len(filled) > 1 and all("\t" in line.strip() for line in filled) else "lines"


def _refuse_markup(file: DataFile, start: str) -> None:
    as_lines = ("To audit its lines as they are, set the format to lines", Option("format", "lines"), ".")
    if _HTML_START.match(start):
        raise TokenloupeError(
            f"{file.title} is an HTML page.",
            "If it shows a table, open it in a spreadsheet and save it as CSV or .xlsx; if a download failed, "
            "fetch the raw file. ",
            *as_lines,
        )
    if start.lstrip().startswith("<?xml") or file.suffix == ".xml":
        raise TokenloupeError(
            f"{file.title} is XML, which has no fixed place for rows.",
            "Save them as CSV or JSON Lines, for example through pandas.read_xml. ",
            *as_lines,
        )


def _heads_a_table(lines: Sequence[str], expected: Sequence[str]) -> bool:
    """Whether the first line names columns. "Question, please" among sentences does not."""
    keys = set(map(column_key, expected))
    for delimiter in "\t,;|":
        cells = [cell.strip('" ') for cell in lines[0].split(delimiter)]
        known = [is_familiar(cell) or column_key(cell) in keys for cell in cells]
        is_prose = f"{delimiter} " in lines[0] and sum(known) < 2 and cells[0].lower() != "text"
        splits_the_rest = 2 * sum(delimiter in line for line in lines[1:]) >= len(lines) - 1
        is_short = all(len(cell.split()) <= 2 for cell in cells)
        if len(cells) > 1 and any(known) and is_short and splits_the_rest and not is_prose:
            return True
    return False
