"""Keep the converted form of files that were loaded by path, so that their snippets run as they are."""

import hashlib
import os
import re
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.loading.custom import folder_name
from tokenloupe.loading.files import Files, write_files

MOST_FOLDERS = 32
_OWN_FOLDER = re.compile(r"([a-z0-9]+-)*tokenizer-[0-9a-f]{12}")


def cache_folder() -> Path:
    base = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(os.environ.get("TOKENLOUPE_CACHE") or Path(base, "tokenloupe")).absolute()


def keep(name: str, files: Files) -> Path:
    """A folder with these files, named after their content. The least recently used folders make room."""
    digest = hashlib.sha256()
    for file, content in sorted(files.items()):
        digest.update(f"{file} {len(content)}\n".encode() + content)
    root = cache_folder()
    folder = root / f"{folder_name(name)}-{digest.hexdigest()[:12]}"
    try:
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not _holds(folder, files):
            shutil.rmtree(folder, ignore_errors=True)
            with tempfile.TemporaryDirectory(dir=root) as scratch:
                _move(write_files(files, Path(scratch, "new")), folder)
        os.utime(folder)
    except OSError as error:
        raise TokenloupeError(
            f"The converted tokenizer cannot be written to {root} ({error.strerror}). "
            "Set TOKENLOUPE_CACHE to a folder that you can write to."
        ) from error
    with suppress(OSError):  # Another process may be making room too.
        own = [path for path in root.iterdir() if _OWN_FOLDER.fullmatch(path.name)]
        for stale in sorted(own, key=lambda path: path.stat().st_mtime)[:-MOST_FOLDERS]:
            shutil.rmtree(stale)
    return folder


def _holds(folder: Path, files: Files) -> bool:
    return all((folder / name).is_file() and (folder / name).read_bytes() == content for name, content in files.items())


def _move(new: Path, folder: Path) -> None:
    try:
        new.rename(folder)
    except OSError:
        if not folder.is_dir():  # Otherwise another process has just written the same files.
            raise
