"""Read an uploaded training or held-out file."""

import gzip
import io

from tokenloupe.building.corpus import MAX_CORPUS_CHARACTERS, check_size, lines
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.messages import Message
from tokenloupe.core.panics import explain_failure
from tokenloupe.core.text_files import decode_text
from tokenloupe.core.wording import quoted


def unpacked(content: bytes, name: str) -> bytes:
    """A file's bytes, unpacked if it is gzipped."""
    if not content.startswith(b"\x1f\x8b"):
        return content
    with explain_failure(
        lambda cause: Message(f"{quoted(name)} cannot be unpacked ({cause}).", "Upload the plain text.")
    ):
        return gzip.GzipFile(fileobj=io.BytesIO(content)).read(4 * MAX_CORPUS_CHARACTERS + 8)


def read_file(content: bytes, name: str) -> tuple[str, ...]:
    """The lines of a text file, which may be gzipped."""
    text = decode_text(unpacked(content, name), name)
    if "\0" in text or not text.strip():
        raise TokenloupeError(
            f"No plain text could be read from {quoted(name)}.", "Save it with one text on each line."
        )
    check_size(text, f"{quoted(name)} is")
    return lines(text)
