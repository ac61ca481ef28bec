"""The ID table: one line for each position that the model receives."""

import csv
import io
from typing import Any

from tokenloupe.core.wording import spreadsheet_text
from tokenloupe.encoding.result import Encoded
from tokenloupe.rendering.strip import classify


def id_table(result: Encoded, start: int = 0, stop: int | None = None) -> dict[str, list[Any]]:
    """Lines `start` to `stop`, as columns. A column that the tokenizer does not return is left out."""
    table: dict[str, list[Any]] = {}
    passed = 0
    for index, row in enumerate(result.rows):
        own = slice(max(start - passed, 0), None if stop is None else max(stop - passed, 0))
        passed += len(row)
        if not (positions := range(len(row))[own]) and table:
            continue
        columns: dict[str, Any] = {"row": [index] * len(positions)} if len(result.rows) > 1 else {}
        columns |= {"position": positions, "token": row.tokens[own]}
        for name in ("input_ids", "attention_mask", "token_type_ids", "special_tokens_mask", "word_ids"):
            if (values := getattr(row, name)) is not None:
                columns[name] = values[own]
        if row.offset_mapping is not None and row.word_ids is not None and row.sequence_ids is not None:
            offsets = row.offset_mapping[own]
            segments = [result.segment(row.sample, n) for n in range(len(result.inputs.samples[row.sample]))]
            places = zip(
                row.sequence_ids[own], offsets, row.word_ids[own], classify(result, row, row, own), strict=True
            )
            columns["start"], columns["end"] = [span[0] for span in offsets], [span[1] for span in offsets]
            columns["source"] = [
                ""
                if owner is None or kind == "marker"
                else segments[owner].text[slice(*segments[owner].locate(span, word))]
                for owner, span, word, kind in places
            ]
        for name, values in columns.items():
            table.setdefault(name, []).extend(values)
    return table


def id_table_csv(result: Encoded) -> bytes:
    """With a byte-order mark, which Excel needs to read UTF-8."""
    table = id_table(result)
    output = io.StringIO()
    writer = csv.writer(output)
    writer.writerow(table)
    for line in zip(*table.values(), strict=True):
        writer.writerow(spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in line)
    return output.getvalue().encode("utf-8-sig")
