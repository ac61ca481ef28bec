"""Read a data file as text, so that a bad byte spoils one row and not the file."""

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, TextIO, cast

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.text_files import detect_encoding
from tokenloupe.core.wording import quoted
from tokenloupe.data.data_file import DataFile, Position, share_read

BAD_BYTES = "\udcff"
"""Stands for bytes that the encoding cannot read. No valid text holds a lone surrogate."""
_MARK = "tokenloupe-mark"
codecs.register_error(_MARK, lambda error: (BAD_BYTES, cast(UnicodeDecodeError, error).end))

_BLOCK_CHARACTERS = 1 << 17


def find_encoding(file: DataFile, notes: list[str]) -> str:
    """The encoding that the user named, or else the detected one. A guess among legacy encodings gets a note."""
    if file.options.encoding:
        return _checked(file.options.encoding)
    with file.open() as stream:
        encoding = detect_encoding(stream)
    with open_text(file, encoding) as text:
        if text.read(4096).count("\0") > 2:
            raise TokenloupeError(f"{file.title} is not a text file. Save it as CSV, JSON Lines, Parquet or lines.")
    if encoding != "ascii" and not encoding.startswith("utf"):
        notes.append(f"It is not UTF-8, so it was read as {encoding}. If letters look wrong, set the encoding.")
    return "utf-8" if encoding == "ascii" else encoding


@contextmanager
def open_text(file: DataFile, encoding: str) -> Iterator[TextIO]:
    with file.open() as stream:
        try:
            yield io.TextIOWrapper(stream, encoding, errors=_MARK, newline="")
        except UnicodeError as error:  # Raised past the handler, by UTF-16 without its mark for one.
            raise TokenloupeError(
                f"{file.title} cannot be read as {encoding}. Choose another encoding (--encoding)."
            ) from error


def read_lines(file: DataFile, encoding: str, position: Position) -> Iterator[str]:
    """Lines with their ends, which may be LF, CRLF or CR."""
    with open_text(file, encoding) as text:
        while lines := text.readlines(_BLOCK_CHARACTERS):
            position.share = share_read(cast(BinaryIO, text))
            yield from lines


def _checked(encoding: str) -> str:
    try:
        "a".encode(encoding)
        name = codecs.lookup(encoding).name
    except (LookupError, ValueError):
        raise TokenloupeError(
            f"There is no encoding named {quoted(encoding)}. Try utf-8, utf-16, cp1252, cp1251, shift_jis or gb18030."
        ) from None
    return "utf-8-sig" if name == "utf-8" else name  # The same, but for skipping a byte-order mark.
