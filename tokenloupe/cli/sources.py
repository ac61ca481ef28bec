"""Read what `encode` and `decode` are given: an argument, a file, or standard input."""

import argparse
import sys
from pathlib import Path
from typing import BinaryIO

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.escapes import unescape
from tokenloupe.core.limits import MAX_TEXT_CHARACTERS
from tokenloupe.core.text_files import guess_in, read_text_file
from tokenloupe.core.wording import visible

_MAX_BYTES = 4 * MAX_TEXT_CHARACTERS + 4


def add_encoding_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--encoding", metavar="NAME", help="of files and standard input; default: detected")


def check_one_reads_input(*values: str | None) -> None:
    if values.count("-") > 1:
        raise TokenloupeError("Only one value can come from standard input.", "Give the others as arguments or files.")


def read_argument(value: str, escapes: bool = False, encoding: str | None = None) -> str:
    """The value itself or, for `-`, exactly what standard input holds."""
    text = _read(sys.stdin.buffer, "standard input", encoding) if value == "-" else value
    return unescape(text) if escapes else text


def read_file(path: str, encoding: str | None = None) -> str:
    if path == "-":
        return read_argument(path, encoding=encoding)
    try:
        with Path(path).open("rb") as file:
            return _read(file, visible(path), encoding).removeprefix("\ufeff")
    except OSError as error:
        raise TokenloupeError(
            f"Could not read {visible(path[:100])}: {error.strerror}.", "Give a file's path, or - for standard input."
        ) from None


def _read(stream: BinaryIO, name: str, encoding: str | None) -> str:
    content = stream.read(_MAX_BYTES + 1)
    if len(content) > _MAX_BYTES:
        raise TokenloupeError(
            f"There are over {MAX_TEXT_CHARACTERS:,} characters in {name}.", "Use `tokenloupe audit`."
        )
    if not encoding and (guess := guess_in(content)):
        print(f"Reading {name}. {guess} If that is wrong, give --encoding, such as cp1252.", file=sys.stderr)
    return read_text_file(content, name, encoding)
