"""Run work that a visitor's file controls in another process, where it can be timed out and capped."""

import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, TypeVar

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.wording import first_line

T = TypeVar("T")

MOST_WORKERS = 2
_WAIT_FOR_WORKER_SECONDS = 30
_IDLE_SECONDS = 60
_MEMORY_BYTES = 2 * 1024**3

_slots = threading.BoundedSemaphore(MOST_WORKERS)
_idle: list[tuple["subprocess.Popen[bytes]", threading.Timer]] = []
_idle_lock = threading.Lock()


class OverrunError(TokenloupeError):
    """The work ran out of time or memory."""


def run_isolated(work: Callable[..., T], *arguments: object, seconds: float, overrun_message: str) -> T:
    """Call a module-level function in a worker process. Workers are reused, and leave when idle."""
    if not _slots.acquire(timeout=_WAIT_FOR_WORKER_SECONDS):
        raise TokenloupeError("The server is busy with other visitors' work. Try again in a moment.")
    try:
        worker = _take_worker()
        deadline = threading.Timer(seconds, worker.kill)
        deadline.start()
        try:
            assert worker.stdin and worker.stdout
            _send(worker.stdin, (work, arguments))
            outcome: T | BaseException = pickle.load(worker.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            _end(worker)
            raise OverrunError(overrun_message) from None
        finally:
            deadline.cancel()
        _release(worker)
    finally:
        _slots.release()
    if isinstance(outcome, BaseException):
        raise outcome
    return outcome


def _take_worker() -> "subprocess.Popen[bytes]":
    with _idle_lock:
        while _idle:
            worker, retirement = _idle.pop()
            retirement.cancel()
            if worker.poll() is None:
                return worker
            _end(worker)
    # multiprocessing would fork a threaded server, or run Streamlit's page script again as __main__.
    paths = [str(Path(__file__).parents[2]), *filter(None, [os.environ.get("PYTHONPATH")])]
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(paths), "RAYON_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
    )


def _release(worker: "subprocess.Popen[bytes]") -> None:
    def retire() -> None:
        with _idle_lock:
            if (worker, retirement) in _idle:
                _idle.remove((worker, retirement))
                _end(worker)

    retirement = threading.Timer(_IDLE_SECONDS, retire)
    retirement.daemon = True
    with _idle_lock:
        _idle.append((worker, retirement))
    retirement.start()


def _end(worker: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError), worker:
        worker.kill()


def _send(stream: IO[bytes], value: object) -> None:
    stream.write(pickle.dumps(value))
    stream.flush()


def _serve() -> None:
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    if sys.platform != "win32":
        import resource

        os.nice(10)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_BYTES, _MEMORY_BYTES))
    jobs: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def listen() -> None:
        # A closed pipe means that the server is gone, and nobody is left to time the work out.
        try:
            while True:
                jobs.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        work, arguments = jobs.get()
        try:
            _send(replies, work(*arguments))
        except MemoryError:
            os._exit(1)
        except TokenloupeError as error:
            _send(replies, error)
        except BaseException as error:  # A Rust panic is no Exception.
            _send(replies, RuntimeError(f"{type(error).__name__}: {first_line(error)}"))


if __name__ == "__main__":
    _serve()
