"""From JSON values to columns of text. A nested field is named by its path, such as `meta.language`."""

import json
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Any

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.wording import listing, quoted
from tokenloupe.data.data_file import DataFile
from tokenloupe.data.table import Nested, Problem, column_key

# Numbers stay as they were written, so that 1.50 is not read as 1.5.
DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, strict=False)
BY_COLUMN = "\0columns"
_DEEPEST = 4


def column_names(values: Sequence[Any]) -> tuple[str, ...]:
    names: dict[str, str] = {}
    for value in values:
        for name, _ in _fields(value) if isinstance(value, dict) else ():
            names.setdefault(column_key(name), name)
    return tuple(names.values()) or (("text",) if any(isinstance(value, str) for value in values) else ())


def read_cells(record: Any, columns: Sequence[str], has_objects: bool) -> list[str] | Problem:
    if not has_objects:
        return [as_text(record)] * len(columns)
    if not isinstance(record, dict):
        return Problem("malformed", "is not a JSON object")
    try:
        return [as_text(record[name]) for name in columns]
    except KeyError:
        fields = {column_key(name): value for name, value in _fields(record)}
        return [as_text(fields.get(column_key(name))) for name in columns]


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, list | dict):
        return Nested(json.dumps(value, ensure_ascii=False, default=str))
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def unwrap(document: Any, file: DataFile) -> tuple[str, list[Any]] | None:
    """The records inside a file's only object, with their key, or BY_COLUMN if it holds one list for each column."""
    if not isinstance(document, dict) or not document:
        return None
    lists = [key for key, value in document.items() if isinstance(value, list) and value and isinstance(value[0], dict)]
    if file.options.sheet and file.options.sheet in lists:
        return file.options.sheet, document[file.options.sheet]
    if len(lists) > 1:
        raise TokenloupeError(
            f"{file.title} holds several lists of records: {listing([quoted(key) for key in lists])}. "
            "Name one as the sheet (--sheet)."
        )
    if lists:
        return lists[0], document[lists[0]]
    columns = list(document.values())
    if all(isinstance(column, list) for column in columns):
        return BY_COLUMN, [dict(zip(document, row, strict=True)) for row in zip_longest(*columns)]
    # pandas writes {"text": {"0": "a", "1": "b"}} unless told otherwise.
    if all(isinstance(column, dict) and all(map(str.isdigit, column)) for column in columns):
        return BY_COLUMN, [{name: column.get(row) for name, column in document.items()} for row in columns[0]]
    return None


def _fields(record: dict[str, Any], prefix: str = "", depth: int = 1) -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict) and value and depth < _DEEPEST:
            yield from _fields(value, f"{prefix}{key}.", depth + 1)
        else:
            yield (prefix + key).encode(errors="replace").decode(), value
