"""Read an uploaded training or held-out file."""

from pathlib import Path
from tempfile import TemporaryDirectory

from tokenloupe.building.corpus import MAX_CORPUS_CHARACTERS, check_size, lines
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.wording import quoted
from tokenloupe.data.data_file import DataFile
from tokenloupe.data.decoding import BAD_BYTES, find_encoding, open_text


def read_file(content: bytes, name: str) -> tuple[str, ...]:
    """The lines of an uploaded text file."""
    with TemporaryDirectory(prefix="tokenloupe-") as folder:
        file = DataFile(Path(folder, "upload"), name)
        file.path.write_bytes(content)
        try:
            with open_text(file, find_encoding(file, [])) as stream:
                text = stream.read(MAX_CORPUS_CHARACTERS + 1)
        except TokenloupeError:
            text = ""
    if BAD_BYTES in text or not text.strip():
        raise TokenloupeError(
            f"No plain text could be read from {quoted(name)}. Save it as UTF-8, with one text on each line."
        )
    check_size(text, f"{quoted(name)} is")
    return lines(text)
