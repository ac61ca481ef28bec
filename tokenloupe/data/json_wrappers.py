"""The records inside a file that is one JSON object."""

from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, Literal

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.messages import Option
from tokenloupe.core.wording import listing, quoted
from tokenloupe.data.column_names import CHAT_NAMES
from tokenloupe.data.data_file import DataFile


@dataclass(frozen=True)
class Wrapper:
    kind: Literal["records", "squad", "columns", "index", "split"]
    """The last three are pandas' names for how it writes a table."""
    key: str = ""


def unwrap(document: Any, file: DataFile) -> tuple[Wrapper, list[Any]] | None:
    """None if the object is itself one record."""
    if not isinstance(document, dict) or not document:
        return None
    if isinstance(document.get("columns"), list) and _is_list_of(list, document.get("data")):
        names = list(map(str, document["columns"]))
        return Wrapper("split"), [dict(zip(names, row, strict=False)) for row in document["data"]]
    if key := _records_key(document, file):
        records = document[key]
        if key in CHAT_NAMES and records[0].keys() & {"role", "from"}:
            return None
        if _is_list_of(dict, records[0].get("paragraphs")) and "qas" in records[0]["paragraphs"][0]:
            return Wrapper("squad", key), _questions(records, file)
        return Wrapper("records", key), records
    parts = list(document.values())
    if all(isinstance(column, list) for column in parts):
        if not any(isinstance(value, str | list) for column in parts for value in column[:1]):
            return None  # One row of input_ids and labels.
        return Wrapper("columns"), [dict(zip(document, row, strict=True)) for row in zip_longest(*parts)]
    if not _is_list_of(dict, parts):
        return None
    # pandas writes {"text": {"0": "a"}} by default, and {"0": {"text": "a"}} by index.
    if all(all(map(str.isdigit, column)) for column in parts):
        return Wrapper("columns"), [{name: column.get(row) for name, column in document.items()} for row in parts[0]]
    if all(map(str.isdigit, document)) or (len(parts) > 1 and all(row.keys() == parts[0].keys() for row in parts)):
        return Wrapper("index"), parts
    return None


def _records_key(document: dict[str, Any], file: DataFile) -> str | None:
    keys = [key for key, value in document.items() if isinstance(value, list) and _is_list_of(dict, value[:1])]
    if file.options.sheet in keys:
        return file.options.sheet
    if chats := [key for key in keys if key in CHAT_NAMES and "tools" in keys]:
        return chats[0]
    if len(keys) > 1:
        raise TokenloupeError(
            f"{file.title} holds several lists of records: {listing([quoted(key) for key in keys])}.",
            "Name one as the sheet",
            Option("sheet"),
            ".",
        )
    return keys[0] if keys else None


def _questions(articles: list[Any], file: DataFile) -> list[Any]:
    """SQuAD nests questions in paragraphs, and paragraphs in articles."""
    try:
        return [
            question | {"context": paragraph["context"], "title": article.get("title")}
            for article in articles
            for paragraph in article["paragraphs"]
            for question in paragraph["qas"]
        ]
    except (KeyError, TypeError, AttributeError):
        raise TokenloupeError(
            f"{file.title} starts like SQuAD, but not every article has paragraphs, each with a context and qas.",
            "Correct it, or save one question and context on each line.",
        ) from None


def _is_list_of(kind: type, value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, kind) for item in value)
