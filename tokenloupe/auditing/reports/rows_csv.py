"""One line of CSV for each audited row. Cells that start like a formula stay text in a spreadsheet."""

import csv
import gzip
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from tokenloupe.auditing.reading.texts import read_batches
from tokenloupe.auditing.statistics.result import Audit
from tokenloupe.auditing.statistics.summary import dropped_tokens, row_findings
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.wording import quoted, spreadsheet_text
from tokenloupe.data.arrays import Numbers

_STATISTICS = ("row", "line", "tokens", "dropped_tokens", "unknown_tokens", "same_text_as_row", "same_ids_as_row")


def write_rows(audit: Audit, texts_path: Path, max_length: int | None, target: Path) -> None:
    added = _added_statistics(audit, max_length)
    statistics = [*_STATISTICS, *added]
    own = [*(grouping.column for grouping in audit.groupings), *audit.columns.by_role.values()]
    header = [*statistics, *(f"{name} (data)" if name in statistics else name for name in own)]
    opener: Any = partial(gzip.open, compresslevel=3) if target.suffix == ".gz" else open
    try:
        # Without the byte-order mark, Excel reads UTF-8 as Windows-1252.
        with _whole_or_not_at_all(target) as path, opener(path, "wt", encoding="utf-8-sig", newline="") as stream:
            writer = csv.writer(stream)
            writer.writerow(map(spreadsheet_text, header))
            writer.writerows(_rows(audit, texts_path, max_length, list(added.values())))
    except OSError as error:
        raise TokenloupeError(
            f"{quoted(str(target), 200)} cannot be written: {error.strerror}.", "Choose another place."
        ) from error


@contextmanager
def _whole_or_not_at_all(target: Path) -> Iterator[Path]:
    """A path to write to, which takes the target's place only once it is complete."""
    if target.exists() and not target.is_file():  # Such as /dev/stdout.
        yield target
        return
    target = target.resolve()
    with TemporaryDirectory(prefix=".tokenloupe-", dir=target.parent) as folder:
        yield Path(folder, target.name)
        Path(folder, target.name).replace(target)


def _added_statistics(audit: Audit, max_length: int | None) -> dict[str, Numbers]:
    """The columns that only some data sets have."""
    added: dict[str, Numbers] = {}
    if audit.has_shards:
        names = np.array([spreadsheet_text(file.table.file.name) for file in audit.files], object)
        added["file"] = np.repeat(names, [file.rows for file in audit.files])
    if audit.replies:
        added["trained_tokens"] = audit.replies.trained_in_rows(len(audit.rows))
        added["trained_tokens_kept"] = audit.replies.trained_in_rows(len(audit.rows), max_length)
    if not audit.row_format.is_plain:
        added["findings"] = np.full(len(audit.rows), "", object)
        for (code, _), rows in row_findings(audit, max_length).items():
            added["findings"][rows] = [f"{codes} {code}".lstrip() for codes in added["findings"][rows]]
    return added


def _rows(audit: Audit, texts_path: Path, max_length: int | None, added: list[Numbers]) -> Iterator[tuple[Any, ...]]:
    rows, dropped = audit.rows, dropped_tokens(audit.rows, max_length)
    groups = [(np.array(list(map(spreadsheet_text, one.values)), object), one.codes) for one in audit.groupings]
    start = 0
    for batch in read_batches(texts_path):
        own = np.arange(start, start + len(batch))
        start += len(batch)
        yield from zip(
            (own + 1).tolist(),
            *(statistics[own].tolist() for statistics in (rows.lines, rows.lengths, dropped, rows.unknowns)),
            *(_earlier_rows(first[own], own) for first in (rows.same_text, rows.same_ids)),
            *(statistics[own].tolist() for statistics in added),
            *(values[codes[own]] for values, codes in groups),
            *(map(spreadsheet_text, column.to_pylist()) for column in batch.columns),
            strict=True,
        )


def _earlier_rows(first: Numbers, own: Numbers) -> list[int | None]:
    return [number or None for number in np.where(first == own, 0, first + 1).tolist()]
