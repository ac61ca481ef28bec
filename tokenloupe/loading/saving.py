"""Save a tokenizer as the folder that `AutoTokenizer.from_pretrained` loads."""

import io
import json
import shutil
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.messages import Message
from tokenloupe.core.panics import explain_failure
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.transformers_internals import plain_class_config
from tokenloupe.core.wording import quoted
from tokenloupe.loading.custom import folder_name
from tokenloupe.loading.files import PIPELINE, TOKENIZER_CONFIG, Files, write_files
from tokenloupe.loading.pipeline_json import dump_exactly


def saved_name(tokenizer: LoadedTokenizer) -> str:
    """The folder that the zip unpacks to."""
    return tokenizer.origin.source if tokenizer.origin.kind == "custom" else folder_name(tokenizer.name)


def saved_files(tokenizer: LoadedTokenizer) -> Files:
    with TemporaryDirectory(prefix="tokenloupe-") as scratch:
        with explain_failure(
            lambda cause: Message(f"{tokenizer.name} could not be saved ({cause}).", "Check its special tokens.")
        ):
            tokenizer.private_pretrained().save_pretrained(scratch)
        paths = [path for path in sorted(Path(scratch).rglob("*")) if path.is_file()]
        files = {path.relative_to(scratch).as_posix(): path.read_bytes() for path in paths}
    if tokenizer.algorithm == "Unigram":
        files[PIPELINE] = dump_exactly(json.loads(files[PIPELINE]))
    if tokenizer.facts.embedder_lowers:  # Its own class would build the normalizer anew, without the lower-casing.
        config = json.loads(files[TOKENIZER_CONFIG]) | {"model_input_names": tokenizer.pretrained.model_input_names}
        config |= plain_class_config(json.loads(files[PIPELINE])["pre_tokenizer"])
        files[TOKENIZER_CONFIG] = json.dumps(config, indent=2).encode()
    return files


def save_zip(tokenizer: LoadedTokenizer) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in saved_files(tokenizer).items():
            archive.writestr(f"{saved_name(tokenizer)}/{name}", content)
    return buffer.getvalue()


def save_folder(tokenizer: LoadedTokenizer, folder: Path) -> None:
    """Write to a new or empty folder: older files beside the new ones could change what is loaded."""
    label, files = quoted(str(folder), 200), saved_files(tokenizer)
    try:
        if folder.exists() and any(folder.iterdir()):
            raise TokenloupeError(f"{label} already has files in it.", "Name a new or empty folder.")
        try:
            write_files(files, folder)
        except BaseException:
            shutil.rmtree(folder / "additional_chat_templates", ignore_errors=True)
            for name in files:  # Half a tokenizer would block the next try.
                (folder / name).unlink(missing_ok=True)
            raise
    except OSError as error:
        raise TokenloupeError(f"{label} cannot be written ({error.strerror}).", "Name another folder.") from error
