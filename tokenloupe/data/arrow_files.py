"""Parquet and Arrow files, a batch at a time. A field of a struct is named by its path, such as `translation.en`."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.wording import first_line
from tokenloupe.data.column_names import VARIABLES_NAME
from tokenloupe.data.data_file import DataFile, Position
from tokenloupe.data.decoding import decode_utf8
from tokenloupe.data.json_cells import DECODER, as_cell
from tokenloupe.data.table import Block, FieldValue, Record, Table

_BATCH_ROWS = 4096
_JSON_TYPE = "arrow.json"


class _ArrowTable(Table):
    unit = "row"
    format_name: str

    def __init__(self, file: DataFile) -> None:
        super().__init__(file)
        with self._open() as stream:
            schema = self._schema(stream)
        self.paths = {".".join(path): path for path in _paths(schema)}
        self.with_json_fields = {one.name for one in schema if _JSON_TYPE in str(one.type).partition("struct")[2]}
        self.columns = tuple(self.paths)

    @abstractmethod
    def _schema(self, stream: BinaryIO) -> pa.Schema: ...

    @abstractmethod
    def _batches(self, stream: BinaryIO, names: list[str], position: Position) -> Iterator[pa.RecordBatch]: ...

    def records(self, columns: Sequence[str], position: Position) -> Iterator[Record]:
        for item in self.blocks(columns, position):
            yield from item.records() if isinstance(item, Block) else [item]

    def blocks(self, columns: Sequence[str], position: Position) -> Iterator[Block | Record]:
        paths, first = [self.paths[name] for name in columns], 1
        with self._open(position) as stream:
            for batch in self._batches(stream, list({path[0] for path in paths}), position):
                batch.validate(full=True)
                arrays = [_field(batch, path) for path in paths]
                if all(map(_is_text, arrays)):
                    yield Block(np.arange(len(batch)) + first, [array.cast(pa.large_string()) for array in arrays])
                else:
                    yield from enumerate(zip(*map(_cells, arrays), strict=True), first)
                first += len(batch)

    @contextmanager
    def _open(self, position: Position | None = None) -> Iterator[BinaryIO]:
        with self.file.open(position) as stream:
            try:
                yield stream
            except MemoryError:
                raise
            except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
                raise TokenloupeError(
                    f"{self.file.title} is not a whole {self.format_name} file ({first_line(error)}).",
                    "Copy or export it again.",
                ) from error


class Parquet(_ArrowTable):
    format_name = "Parquet"

    def _schema(self, stream: BinaryIO) -> pa.Schema:
        return self._reader(stream).schema_arrow

    def _batches(self, stream: BinaryIO, names: list[str], position: Position) -> Iterator[pa.RecordBatch]:
        reader, position.stored = self._reader(stream), None
        for batch in reader.iter_batches(_BATCH_ROWS, columns=names):
            position.rows_share += len(batch) / reader.metadata.num_rows
            yield batch

    def _reader(self, stream: BinaryIO) -> Any:
        from pyarrow.parquet import ParquetFile

        # With a buffer, a column is read in pieces and not a whole row group at once.
        return ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)


class Arrow(_ArrowTable):
    """The stream that `save_to_disk` writes, or the file format, which is also called Feather."""

    format_name = "Arrow"

    def __init__(self, file: DataFile) -> None:
        with file.open() as stream:
            self.is_stream = stream.read(6) != b"ARROW1"
        super().__init__(file)

    def _schema(self, stream: BinaryIO) -> pa.Schema:
        return (pa.ipc.open_stream if self.is_stream else pa.ipc.open_file)(stream).schema

    def _batches(self, stream: BinaryIO, names: list[str], position: Position) -> Iterator[pa.RecordBatch]:
        if self.is_stream:
            batches = pa.ipc.open_stream(stream)
        else:
            reader = pa.ipc.open_file(stream)
            batches = map(reader.get_batch, range(reader.num_record_batches))
        return (batch.slice(start, _BATCH_ROWS) for batch in batches for start in range(0, len(batch), _BATCH_ROWS))


def _paths(fields: Any) -> Iterator[tuple[str, ...]]:
    for field in fields:
        if pa.types.is_struct(field.type) and field.name != VARIABLES_NAME:
            yield from ((field.name, *path) for path in _paths(field.type))
        else:
            yield (field.name,)


def _field(batch: pa.RecordBatch, path: tuple[str, ...]) -> pa.Array:
    column = batch.column(batch.schema.get_all_field_indices(path[0])[0])
    for name in path[1:]:
        column = column.flatten()[column.type.get_field_index(name)]
    return column


def _is_text(array: pa.Array) -> bool:
    """Whether Arrow writes it as the same text as Python would."""
    kinds = (pa.types.is_string, pa.types.is_large_string, pa.types.is_integer)
    return not array.null_count and any(is_kind(array.type) for is_kind in kinds)


def _cells(array: pa.Array) -> list[FieldValue]:
    values = array.to_pylist()
    if _JSON_TYPE in str(array.type):
        values = [_with_json_read(value, array.type) for value in values]
    return [decode_utf8(value) if isinstance(value, bytes) else as_cell(value) for value in values]


def _with_json_read(value: Any, kind: pa.DataType) -> Any:
    """`datasets` stores a value of no fixed form, such as a message or a tool's arguments, as a string of JSON."""
    if isinstance(value, str) and getattr(kind, "extension_name", "") == _JSON_TYPE:
        with suppress(ValueError, RecursionError):
            return DECODER.decode(value)
    if isinstance(value, list) and hasattr(kind, "value_type"):
        return [_with_json_read(item, kind.value_type) for item in value]
    if isinstance(value, dict) and pa.types.is_struct(kind):
        return {field.name: _with_json_read(value[field.name], field.type) for field in kind}
    return value
