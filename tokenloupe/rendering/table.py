"""The ID table: one line for each position that the model receives."""

import csv
import io
from collections.abc import Sequence
from typing import Any

from tokenloupe.core.framing import published_ids
from tokenloupe.core.rows import Row
from tokenloupe.core.wording import spreadsheet_text
from tokenloupe.encoding.result import Encoded
from tokenloupe.rendering.tally import has_label_lane
from tokenloupe.rendering.token_kinds import sequence_ids, text_spans, token_kinds

_SEGMENTS = ("first", "second")


def id_table(
    result: Encoded, start: int = 0, stop: int | None = None, *, names_segments: bool = False
) -> dict[str, list[Any]]:
    """Lines `start` to `stop`, as columns. A column that the tokenizer does not return is left out."""
    table: dict[str, list[Any]] = {}
    passed = 0
    for index, row in enumerate(result.rows):
        part = slice(max(start - passed, 0), None if stop is None else max(stop - passed, 0))
        passed += len(row)
        if not (positions := range(len(row))[part]) and table:
            continue
        columns: dict[str, Any] = {"row": [index] * len(positions)} if len(result.rows) > 1 else {}
        columns |= {"position": positions, "token": row.tokens[part]}
        # Labels come after the source, beside their classes and roles.
        columns |= {name: (row.column(name) or ())[part] for name in result.column_names if name != "labels"}
        columns["input_ids"] = published_ids(columns["input_ids"])
        columns |= _source_columns(result, row, part) | _label_columns(result, row, part)
        if names_segments and row.sequence_ids and len(result.segments) > len(result.call_texts.samples):
            columns["segment"] = [None if owner is None else _SEGMENTS[owner] for owner in row.sequence_ids[part]]
        for name, values in columns.items():
            table.setdefault(name, []).extend(values)
    return table


def _source_columns(result: Encoded, row: Row, part: slice) -> dict[str, Sequence[object]]:
    if row.offset_mapping is None:
        return {}
    offsets, spans = row.offset_mapping[part], text_spans(result, row, row, part)
    tokens = zip(sequence_ids(row, part), spans, token_kinds(result, row, row, part, spans), strict=True)
    sources = [
        ""
        if owner is None or span is None or kind == "marker" or (kind == "special" and result.is_estimate)
        else result.segment(row.sample, owner).text[slice(*span)]
        for owner, span, kind in tokens
    ]
    return {"start": [span[0] for span in offsets], "end": [span[1] for span in offsets], "source": sources}


def _label_columns(result: Encoded, row: Row, part: slice) -> dict[str, Sequence[object]]:
    columns: dict[str, Sequence[object]] = {}
    if row.labels is not None and has_label_lane(result):
        columns["labels"] = row.labels[part]
        if any(name != str(label) for label, name in result.label_names.items()):
            columns["class"] = [result.label_names.get(label) for label in row.labels[part]]
    if result.rows[0].roles is not None:
        columns["role"] = (row.roles or [None] * len(row))[part]
    return columns


def id_table_csv(result: Encoded) -> bytes:
    """With a byte-order mark, which Excel needs to read UTF-8."""
    table = id_table(result, names_segments=True)
    output = io.StringIO()
    writer = csv.writer(output)
    writer.writerow(table)
    for line in zip(*table.values(), strict=True):
        writer.writerow(spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in line)
    return output.getvalue().encode("utf-8-sig")
