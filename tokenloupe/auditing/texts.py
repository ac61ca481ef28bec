"""The audited rows' texts, kept on disk so that any row can be shown or exported later."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

from tokenloupe.auditing.arrays import join, slices


class TextWriter:
    def __init__(self, writer: pa.ipc.RecordBatchFileWriter, schema: pa.Schema) -> None:
        self._writer, self._schema = writer, schema

    def add(self, columns: Sequence[Sequence[str]]) -> None:
        arrays = [slices(*join(list(map(str.encode, column)))).view(pa.large_string()) for column in columns]
        self._writer.write_batch(pa.RecordBatch.from_arrays(arrays, schema=self._schema))


@contextmanager
def write_texts(path: Path, *, pairs: bool) -> Iterator[TextWriter]:
    schema = pa.schema([(name, pa.large_string()) for name in ("text", "text_pair")[: 1 + pairs]])
    with pa.ipc.new_file(str(path), schema) as writer:
        yield TextWriter(writer, schema)


def read_batches(path: Path) -> Iterator[pa.RecordBatch]:
    with pa.OSFile(str(path)) as source:
        reader = pa.ipc.open_file(source)
        yield from map(reader.get_batch, range(reader.num_record_batches))


def read_texts(path: Path, rows: Sequence[int], max_characters: int | None = None) -> list[tuple[str, ...]]:
    """Each row's text, or its two texts."""
    with pa.memory_map(str(path)) as source:
        columns = pa.ipc.open_file(source).read_all().columns
        return [tuple(column[row].as_py()[:max_characters] for column in columns) for row in rows]
