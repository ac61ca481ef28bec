"""Keep the converted form of files that AutoTokenizer cannot load, for their snippets and for the next load."""

import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.versions import named_versions
from tokenloupe.loading.custom import folder_name
from tokenloupe.loading.files import Files, read_folder, write_files

MAX_FOLDERS = 32
_OWN_FOLDER = re.compile(r"([a-z0-9]+-)*tokenizer-[0-9a-f]{12}")
_CHECKSUM = ".sha256"


def cache_folder() -> Path:
    base = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(os.environ.get("TOKENLOUPE_CACHE") or Path(base, "tokenloupe")).absolute()


def keep(name: str, sources: Files, convert: Callable[[], Files]) -> Path:
    """A folder with what `convert` makes of `sources`. The least recently used folders make room."""
    root = cache_folder()
    folder = root / f"{folder_name(name)}-{_digest(sources | {'converter': _converter()})[:12]}"
    ensure_folder(folder, convert)
    with suppress(OSError):  # Another process may be making room too.
        os.utime(folder)
        own = [path for path in root.iterdir() if _OWN_FOLDER.fullmatch(path.name)]
        for stale in sorted(own, key=lambda path: path.stat().st_mtime)[:-MAX_FOLDERS]:
            shutil.rmtree(stale)
    return folder


def ensure_folder(folder: Path, convert: Callable[[], Files]) -> None:
    """Write the folder, unless it is there just as it was written."""
    if _is_intact(folder):
        return
    files = convert()
    try:
        cache_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache_folder()) as scratch:
            new = write_files(files, Path(scratch, "new"))
            (new / _CHECKSUM).write_text(_digest(read_folder(new)))
            _move(new, folder)
    except OSError as error:
        raise TokenloupeError(
            f"The converted tokenizer cannot be written to {cache_folder()} ({error.strerror}).",
            "Set TOKENLOUPE_CACHE to a folder that you can write to.",
        ) from error


def _is_intact(folder: Path) -> bool:
    with suppress(OSError):
        return (folder / _CHECKSUM).read_bytes() == _digest(read_folder(folder)).encode()
    return False


def _move(new: Path, folder: Path) -> None:
    if _is_intact(folder):  # Another process has just written it, and may be reading it.
        return
    shutil.rmtree(folder, ignore_errors=True)
    folder.parent.mkdir(exist_ok=True)
    try:
        new.rename(folder)
    except OSError:
        if not folder.is_dir():
            raise


def _digest(files: Files) -> str:
    digest = hashlib.sha256()
    for name, content in sorted(files.items()):
        digest.update(f"{name} {len(content)}\n".encode())
        digest.update(content)
    return digest.hexdigest()


@cache
def _converter() -> bytes:
    """All that a conversion depends on besides its sources."""
    code = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
    return b"".join(code) + named_versions().encode()
