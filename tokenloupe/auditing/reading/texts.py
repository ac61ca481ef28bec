"""The audited rows' texts, kept on disk so that any row can be shown or exported later."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.wording import first_line
from tokenloupe.data.arrays import Strings

TextWriter = Callable[[Sequence[Strings]], None]


@contextmanager
def write_texts(path: Path, parts: Sequence[str]) -> Iterator[TextWriter]:
    schema = pa.schema([(part, pa.large_string()) for part in parts])
    with pa.ipc.new_file(str(path), schema) as writer:
        yield lambda columns: writer.write_batch(pa.RecordBatch.from_arrays(list(columns), schema=schema))


@contextmanager
def explained_full_disk() -> Iterator[None]:
    """For work whose only writing is to temporary files. Readers explain their own errors."""
    try:
        yield
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else first_line(error)
        raise TokenloupeError(
            f"A temporary file cannot be written: {cause}.", "Free some disk space, or point TMPDIR at another disk."
        ) from error


def read_batches(path: Path) -> Iterator[pa.RecordBatch]:
    with pa.OSFile(str(path)) as source:
        reader = pa.ipc.open_file(source)
        yield from map(reader.get_batch, range(reader.num_record_batches))


def read_texts(path: Path, rows: Sequence[int], max_characters: int | None = None) -> list[tuple[str, ...]]:
    """Each row's cell for each of `Columns.by_role`."""
    with pa.memory_map(str(path)) as source:
        columns = pa.ipc.open_file(source).read_all().columns
        return [tuple(column[row].as_py()[:max_characters] for column in columns) for row in rows]
