"""Read what `encode` and `decode` are given: an argument, a file, or standard input."""

import io
import sys
from pathlib import Path
from typing import BinaryIO

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.escapes import unescape
from tokenloupe.core.limits import MAX_TEXT_CHARACTERS
from tokenloupe.core.text_files import detect_encoding, guess_notice, read_text_file
from tokenloupe.core.wording import visible

_MAX_BYTES = 4 * MAX_TEXT_CHARACTERS + 4


def check_one_reads_input(*values: str | None) -> None:
    if values.count("-") > 1:
        raise TokenloupeError("Only one value can come from standard input. Give the others as arguments or files.")


def read_argument(value: str, escapes: bool = False) -> str:
    """The value itself or, for `-`, exactly what standard input holds."""
    text = _read(sys.stdin.buffer, "standard input") if value == "-" else value
    return unescape(text) if escapes else text


def read_file(path: str) -> str:
    if path == "-":
        return read_argument(path)
    try:
        with Path(path).open("rb") as file:
            return _read(file, visible(path)).removeprefix("\ufeff")
    except OSError as error:
        raise TokenloupeError(
            f"Could not read {visible(path[:100])}: {error.strerror}. Give a file's path, or - for standard input."
        ) from None


def _read(stream: BinaryIO, name: str) -> str:
    content = stream.read(_MAX_BYTES + 1)
    if len(content) > _MAX_BYTES:
        raise TokenloupeError(f"There are over {MAX_TEXT_CHARACTERS:,} characters in {name}. Use `tokenloupe audit`.")
    if notice := guess_notice(detect_encoding(io.BytesIO(content))):
        print(f"Reading {name}. {notice} If letters look wrong, save it as UTF-8.", file=sys.stderr)
    return read_text_file(content, name)
