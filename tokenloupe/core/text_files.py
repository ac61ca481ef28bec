"""Read a text file exactly: line ends and all."""

import codecs

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.inputs import check_text
from tokenloupe.core.wording import quoted

# UTF-32's mark starts with UTF-16's, so it comes first.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}


def marked_encoding(start: bytes) -> str | None:
    """The encoding that a file's byte-order mark names."""
    return next((encoding for mark, encoding in _MARKS.items() if start.startswith(mark)), None)


def read_text_file(content: bytes, name: str) -> str:
    """A UTF-8 byte-order mark is kept, as `open(..., encoding="utf-8")` keeps it: it often explains an odd token."""
    encoding = (marked_encoding(content) or "utf-8").removesuffix("-sig")
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        raise TokenloupeError(
            f"{quoted(name, 80)} is not {encoding.upper()} text: byte {error.start:,} is 0x{content[error.start]:02X}. "
            "A guess at the encoding could change its characters, so save it as UTF-8 and try again."
        ) from None
    check_text(text, quoted(name, 80))
    return text
