"""A data set on disk, and the options that settle how to read it."""

import gzip
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Literal, cast, get_args

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.wording import first_line, quoted

Format = Literal["csv", "json", "parquet", "excel", "lines"]
FORMATS: tuple[Format, ...] = get_args(Format)
LAST_HEADER_LINE = 100_000


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """None means: work it out from the file."""

    format: Format | None = None
    encoding: str | None = None
    delimiter: str | None = None
    header_line: int | None = None
    """Counted from 1. 0 means that there is no header."""
    quotes: bool | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        if not 0 <= (self.header_line or 0) <= LAST_HEADER_LINE:
            raise TokenloupeError(f"The header line must be from 1 to {LAST_HEADER_LINE:,}, or 0 if there is none.")


class Position:
    """How far through its file a reader is, from 0 to 1."""

    share = 0.0


@dataclass(frozen=True)
class DataFile:
    path: Path
    name: str
    """What the user calls it. An upload is stored under another name."""
    options: ReadOptions = ReadOptions()

    @property
    def title(self) -> str:
        return quoted(Path(self.name).name, 80)

    @property
    def suffix(self) -> str:
        return Path(self.name.lower().removesuffix(".gz")).suffix

    @property
    def is_gzipped(self) -> bool:
        with self.path.open("rb") as stored:
            return stored.read(2) == b"\x1f\x8b"

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        """The file's bytes, unpacked if it is gzipped."""
        try:
            if not self.path.is_file():
                problem = "is not a regular file" if self.path.exists() else "does not exist"
                raise TokenloupeError(f"{quoted(self.name, 200)} {problem}. Give the path of a saved data file.")
            with gzip.open(self.path) if self.is_gzipped else self.path.open("rb") as stream:
                yield cast(BinaryIO, stream)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise TokenloupeError(
                f"{self.title} is a damaged or incomplete gzip file ({first_line(error)}). Copy or pack it again."
            ) from error
        except OSError as error:
            raise TokenloupeError(
                f"{self.title} cannot be read: {error.strerror or first_line(error)}. Check the file and its path."
            ) from error


def share_read(stream: BinaryIO) -> float:
    """Taken from the file underneath, so that it holds for a gzipped one too."""
    return os.lseek(stream.fileno(), 0, os.SEEK_CUR) / max(os.fstat(stream.fileno()).st_size, 1)
