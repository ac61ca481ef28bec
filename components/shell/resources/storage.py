"""Disk space and memory for visitors' uploads and audits. When either runs out, the least recently used are removed."""

import shutil
import threading
import time
import weakref
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, Generic, TypeVar

T = TypeVar("T")

MAX_DISK_BYTES = 4 * 1024**3
MAX_MEMORY_BYTES = 200 * 1024**2

# The lock is re-entrant, because the garbage collector may release one `Stored` while this thread fills another.
_lock = threading.RLock()


class Stored(Generic[T]):
    """A temporary folder and a value. Both are freed with this object, or sooner if others need the room."""

    def __init__(self) -> None:
        self.folder = Path(mkdtemp(prefix="tokenloupe-dataset-"))
        self._remove_folder = weakref.finalize(self, _remove, self.folder)
        self._value: T | None = None
        self.disk_bytes = self.memory_bytes = 0
        self.last_used = time.monotonic()

    def get(self) -> T | None:
        self.last_used = time.monotonic()
        return self._value

    def fill(self, value: T, memory_bytes: int = 0) -> None:
        """Store the value, once the folder's files are written. Release the least recently used if room is short."""
        with _lock:
            if not self._remove_folder.alive:
                return
            self._value, self.memory_bytes, self.last_used = value, memory_bytes, time.monotonic()
            self.disk_bytes = sum(path.stat().st_size for path in self.folder.iterdir())
            _filled.add(self)
            entries = sorted(_filled, key=lambda stored: stored.last_used)
            for stored in entries:
                lacks_disk = sum(one.disk_bytes for one in entries) > MAX_DISK_BYTES
                lacks_memory = sum(one.memory_bytes for one in entries) > MAX_MEMORY_BYTES
                if stored is not self and (lacks_disk or (lacks_memory and stored.memory_bytes)):
                    stored.release()

    def release(self) -> None:
        with _lock:
            self._value, self.disk_bytes, self.memory_bytes = None, 0, 0
            self._remove_folder()


def _remove(folder: Path) -> None:
    # Rename the folder first, or a worker could add a file to it while it is being removed.
    with suppress(OSError):
        folder = folder.rename(folder.with_name(f"{folder.name}-removed"))
    shutil.rmtree(folder, ignore_errors=True)


_filled: weakref.WeakSet[Stored[Any]] = weakref.WeakSet()
