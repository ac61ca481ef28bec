"""Save a tokenizer as the folder that `AutoTokenizer.from_pretrained` loads."""

import io
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

from tokenloupe.loading.custom import folder_name
from tokenloupe.tokenizer import Tokenizer


def saved_name(tokenizer: Tokenizer) -> str:
    """The folder that the zip unpacks to."""
    return tokenizer.origin.source if tokenizer.origin.kind == "custom" else folder_name(tokenizer.name)


def save_zip(tokenizer: Tokenizer) -> bytes:
    buffer = io.BytesIO()
    with (
        TemporaryDirectory(prefix="tokenloupe-") as scratch,
        zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        tokenizer.private_reference().save_pretrained(Path(scratch, saved_name(tokenizer)))
        for path in sorted(Path(scratch).rglob("*")):
            archive.write(path, path.relative_to(scratch))
    return buffer.getvalue()
