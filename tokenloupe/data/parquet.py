"""Parquet, a batch at a time. A field of a struct is named by its path, such as `translation.en`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.wording import first_line
from tokenloupe.data.data_file import DataFile, Position
from tokenloupe.data.json_cells import as_text
from tokenloupe.data.table import Record, Table

_BATCH_ROWS = 1024


class Parquet(Table):
    unit = "row"

    def __init__(self, file: DataFile) -> None:
        super().__init__(file)
        with self._open() as parquet:
            self.paths = {".".join(path): path for path in _paths(parquet.schema_arrow)}
        self.columns = tuple(self.paths)

    def records(self, columns: Sequence[str], position: Position) -> Iterator[Record]:
        paths = [self.paths[name] for name in columns]
        done = 0
        with self._open() as parquet:
            for batch in parquet.iter_batches(_BATCH_ROWS, columns=list({path[0] for path in paths})):
                yield from enumerate(zip(*(_cells(batch, path) for path in paths), strict=True), done + 1)
                done += len(batch)
                position.share = done / parquet.metadata.num_rows

    @contextmanager
    def _open(self) -> Iterator[Any]:
        with self.file.open() as stream:
            try:
                # With a buffer, a column is read in pieces and not a whole row group at once.
                yield pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
            except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
                raise TokenloupeError(
                    f"{self.file.title} is not a whole Parquet file ({first_line(error)}). Copy or export it again."
                ) from error


def _paths(fields: Any) -> Iterator[tuple[str, ...]]:
    for field in fields:
        if pa.types.is_struct(field.type):
            yield from ((field.name, *path) for path in _paths(field.type))
        else:
            yield (field.name,)


def _cells(batch: Any, path: tuple[str, ...]) -> list[str]:
    column = batch.column(batch.schema.get_all_field_indices(path[0])[0])
    for name in path[1:]:
        column = column.flatten()[column.type.get_field_index(name)]
    return [
        value.decode(errors="surrogateescape") if isinstance(value, bytes) else as_text(value)
        for value in column.to_pylist()
    ]
