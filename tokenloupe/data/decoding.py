"""Work out a text file's encoding, and read it so that a bad byte spoils one row and not the file."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, TextIO, cast

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.text_files import marked_encoding
from tokenloupe.core.wording import quoted
from tokenloupe.data.data_file import DataFile, Position, share_read

BAD_BYTES = "\udcff"
"""Stands for bytes that the encoding cannot read. No valid text holds a lone surrogate."""
_MARK = "tokenloupe-mark"
codecs.register_error(_MARK, lambda error: (BAD_BYTES, cast(UnicodeDecodeError, error).end))

_BLOCK_BYTES = 1 << 20
_ENOUGH_BAD_BYTES = 100_000
_HIGH_BYTE_RUN = re.compile(rb"[\x80-\xff]{3,}")


def find_encoding(file: DataFile, notes: list[str]) -> str:
    with file.open() as stream:
        start = stream.read(4096)
    marked = marked_encoding(start)
    if file.options.encoding:
        chosen = _checked(file.options.encoding)
        return marked if marked and marked.startswith(chosen[:6]) else chosen
    if marked:
        return marked
    even, odd = start[::2].count(0), start[1::2].count(0)
    if max(even, odd) > max(len(start) // 20, 4 * min(even, odd), 1):
        return "utf-16-be" if even > odd else "utf-16-le"
    if even + odd > max(len(start) // 400, 2):
        raise TokenloupeError(
            f"{file.title} is not a text file. Save it as CSV, TSV, JSON, JSON Lines, Parquet, Excel or plain lines."
        )
    if _is_utf8(file):
        return "utf-8"
    notes.append("It is not UTF-8, so it was read as Windows-1252. If accents look wrong, set the encoding.")
    return "cp1252"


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
        while lines := text.readlines(_BLOCK_BYTES // 8):
            position.share = share_read(cast(BinaryIO, text))
            yield from lines


def _checked(encoding: str) -> str:
    try:
        "a".encode(encoding)
        return codecs.lookup(encoding).name
    except (LookupError, ValueError):
        raise TokenloupeError(
            f"There is no encoding named {quoted(encoding)}. Try utf-8, utf-16, cp1252, cp1251, shift_jis or gb18030."
        ) from None


def _is_utf8(file: DataFile) -> bool:
    """False for Windows-1252. The whole file is read, since its first accent may be on its last line."""
    decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
    good = bad = in_runs = lines = first_bad_line = 0
    with file.open() as stream:
        while bad < _ENOUGH_BAD_BYTES and (block := stream.read(_BLOCK_BYTES)):
            text = decoder.decode(block)
            if not text.isascii():
                readable = text.encode(errors="ignore").decode()
                good += len(readable) - len(readable.encode("ascii", "ignore"))
                if len(readable) < len(text):
                    bad += len(text) - len(readable)
                    in_runs += sum(map(len, _HIGH_BYTE_RUN.findall(block)))
                    before = re.split("[\udc80-\udcff]", text, maxsplit=1)[0]
                    first_bad_line = first_bad_line or lines + before.count("\n") + 1
            lines += block.count(b"\n")
    if good >= bad:
        return True
    # Western text has its accents one or two at a time. Cyrillic, Greek and East Asian encodings come in runs.
    if good * 20 < bad and in_runs * 3 < bad:
        return False
    raise TokenloupeError(
        f"Line {first_bad_line:,} of {file.title} is not UTF-8, and the file does not look like Windows-1252 either. "
        "Name its encoding (--encoding), such as cp1251, shift_jis or gb18030, or save it as UTF-8."
    )
