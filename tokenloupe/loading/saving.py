"""Save a tokenizer as the folder that `AutoTokenizer.from_pretrained` loads."""

import io
import json
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import quoted
from tokenloupe.loading.custom import folder_name
from tokenloupe.loading.files import PIPELINE
from tokenloupe.loading.pipeline_json import dump_exactly


def saved_name(tokenizer: LoadedTokenizer) -> str:
    """The folder that the zip unpacks to."""
    return tokenizer.origin.source if tokenizer.origin.kind == "custom" else folder_name(tokenizer.name)


def save_zip(tokenizer: LoadedTokenizer) -> bytes:
    buffer = io.BytesIO()
    with (
        TemporaryDirectory(prefix="tokenloupe-") as scratch,
        zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive,
    ):
        save_folder(tokenizer, Path(scratch, saved_name(tokenizer)))
        for path in sorted(Path(scratch).rglob("*")):
            archive.write(path, path.relative_to(scratch))
    return buffer.getvalue()


def save_folder(tokenizer: LoadedTokenizer, folder: Path) -> None:
    """Write to a new or empty folder: older files beside the new ones could change what is loaded."""
    label = quoted(str(folder), 200)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise TokenloupeError(f"{label} already has files in it. Name a new or empty folder.")
        tokenizer.private_pretrained().save_pretrained(folder)
        if tokenizer.algorithm == "Unigram":
            (folder / PIPELINE).write_bytes(dump_exactly(json.loads((folder / PIPELINE).read_bytes())))
    except OSError as error:
        raise TokenloupeError(f"{label} cannot be written ({error.strerror}). Name another folder.") from error
