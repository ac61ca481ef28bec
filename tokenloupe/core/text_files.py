"""The one way from bytes to text. chardet names the encoding."""

import io
from functools import partial
from itertools import filterfalse, islice
from typing import BinaryIO

import chardet

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.inputs import check_text
from tokenloupe.core.wording import quoted

# The sample is small, since one damaged byte in it makes chardet rule out UTF-8 for the whole file.
_BLOCK_BYTES = 256
_SAMPLE_BLOCKS = 8
_EXCLUDED = (
    # These spell other scripts with ASCII bytes, so an ASCII text that quotes their escapes would be changed.
    *("iso2022_jp_2", "iso2022_jp_2004", "iso2022_jp_ext", "iso2022_kr", "hz", "utf-7"),
    # chardet takes a short Western text, such as "café one" or "voilà", for one of these.
    *("cp1253", "cp1255", "cp1257", "cp1258"),
)


def detect_encoding(stream: BinaryIO) -> str:
    """Python's name for a stream's encoding, from its start and the next blocks that are not ASCII, however late."""
    blocks = iter(partial(stream.read, _BLOCK_BYTES), b"")
    sample = b"".join([next(blocks, b""), *islice(filterfalse(bytes.isascii, blocks), _SAMPLE_BLOCKS)])
    found = chardet.detect(
        sample,
        # chardet forgives a cut-off character only at the very end of what it reads.
        max_bytes=len(sample.rstrip(b"\r\n")) or 1,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        exclude_encodings=_EXCLUDED,
        compat_names=False,
    )
    # chardet names no encoding for a text that is full of control characters, or starts like an image ("BMI,age").
    return found["encoding"] or "utf-8"


def guess_notice(encoding: str) -> str | None:
    """What to tell the user. Unicode is recognised, but any other encoding is a guess."""
    is_guess = not encoding.startswith(("utf", "ascii"))
    return f"It is not valid UTF-8, so it was read as {encoding}." if is_guess else None


def decode_text(content: bytes, name: str, *, keep_mark: bool = False) -> str:
    """A file's text, line ends and all. `keep_mark` keeps a UTF-8 byte-order mark, which may explain an odd token."""
    encoding = detect_encoding(io.BytesIO(content))
    try:
        return content.decode(encoding.removesuffix("-sig") if keep_mark else encoding)
    except UnicodeDecodeError as error:
        raise TokenloupeError(
            f"{quoted(name, 80)} is not {encoding.removesuffix('-sig').upper()} text at byte {error.start:,}: "
            "it is cut off, damaged or another kind of file. Copy it again, or save it as UTF-8."
        ) from None


def read_text_file(content: bytes, name: str) -> str:
    """A file as one input to a tokenizer: exact, and within the limits on a text."""
    text = decode_text(content, name, keep_mark=True)
    check_text(text, quoted(name, 80))
    return text
