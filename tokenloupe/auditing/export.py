"""One line of CSV for each audited row. Cells that start like a formula stay text in a spreadsheet."""

import csv
import gzip
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from tokenloupe.auditing.arrays import Numbers
from tokenloupe.auditing.result import Audit
from tokenloupe.auditing.summary import dropped_tokens
from tokenloupe.auditing.texts import read_batches
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.wording import quoted, spreadsheet_text

_FIGURES = ("row", "line", "tokens", "dropped_tokens", "unknown_tokens", "same_text_as_row", "same_ids_as_row")


def write_rows(audit: Audit, texts_path: Path, max_length: int | None, target: Path) -> None:
    own = [*(grouping.column for grouping in audit.groupings), audit.columns.text, audit.columns.pair]
    header = [*_FIGURES, *(f"{name} (data)" if name in _FIGURES else name for name in own if name is not None)]
    opener: Any = partial(gzip.open, compresslevel=3) if target.suffix == ".gz" else open
    try:
        # Without the byte-order mark, Excel reads UTF-8 as Windows-1252.
        with opener(target, "wt", encoding="utf-8-sig", newline="") as stream:
            writer = csv.writer(stream)
            writer.writerow(map(spreadsheet_text, header))
            writer.writerows(_rows(audit, texts_path, max_length))
    except OSError as error:
        raise TokenloupeError(
            f"{quoted(str(target), 200)} cannot be written: {error.strerror}. Choose another place."
        ) from error


def _rows(audit: Audit, texts_path: Path, max_length: int | None) -> Iterator[tuple[Any, ...]]:
    rows, dropped = audit.rows, dropped_tokens(audit, max_length)
    groups = [(np.array(list(map(spreadsheet_text, one.values)), object), one.codes) for one in audit.groupings]
    start = 0
    for batch in read_batches(texts_path):
        own = np.arange(start, start + len(batch))
        start += len(batch)
        yield from zip(
            (own + 1).tolist(),
            *(figures[own].tolist() for figures in (rows.lines, rows.lengths, dropped, rows.unknowns)),
            *(_earlier_rows(first[own], own) for first in (rows.same_text, rows.same_ids)),
            *(values[codes[own]] for values, codes in groups),
            *(map(spreadsheet_text, column.to_pylist()) for column in batch.columns),
            strict=True,
        )


def _earlier_rows(first: Numbers, own: Numbers) -> list[int | None]:
    return [number or None for number in np.where(first == own, 0, first + 1).tolist()]
