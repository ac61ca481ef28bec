"""Run work that a visitor controls in another process, where its time and memory can be limited.

A worker is a plain subprocess that is sent pickles. The pools of multiprocessing do not suit us: they would fork a
server that has threads, run Streamlit's page again as `__main__`, or refuse to start inside a caller's own pool.

A worker reads its standard input only between jobs. On Windows, importing numpy waits for any read that is pending
there (https://github.com/numpy/numpy/issues/24290), so a thread that listened during a job would hang it.
"""

import faulthandler
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, Literal, NoReturn, TypeVar, cast

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.failures import describe_failure, report_failure
from tokenloupe.core.messages import Message

T = TypeVar("T")
PoolName = Literal["jobs", "loading", "templates"]

MAX_WORKERS = 2
_MAX_MEMORY_BYTES = 2 * 1024**3
_WAIT_FOR_WORKER_SECONDS = 30
_PREPARE_SECONDS = 60
_BUSY_MACHINE_FACTOR = 12
_HEARTBEAT_SECONDS = 1
# A worker lives this much longer than the server expects, so that it never exits just as it is given a job.
_GRACE_SECONDS = 10
# Each kind of work has its own pool, so that loads and templates never wait for a long job. Templates are rendered on
# every keystroke, so their workers are kept the longest.
_IDLE_SECONDS: dict[PoolName, int] = {"jobs": 60, "loading": 20, "templates": 900}

_slots = {pool: threading.BoundedSemaphore(MAX_WORKERS) for pool in _IDLE_SECONDS}
_idle: dict[tuple[int, PoolName], list["_Worker"]] = {}


class OverrunError(TokenloupeError):
    """The work ran out of time or memory."""


def run_isolated(
    work: Callable[..., T],
    *arguments: object,
    seconds: float,
    overrun_message: str | Message,
    pool: PoolName = "jobs",
    counts_cpu_time: bool = False,
    prepare: Callable[[], object] | None = None,
) -> T:
    """Call a module-level function in a worker process. Workers are reused, and exit when they have been idle a while.

    With `counts_cpu_time`, `seconds` limits only CPU time, so a busy machine does not make the work fail. Windows has
    no such timer, so there it limits the time on the clock. A new worker first calls `prepare`, which is not timed as
    part of the work.
    """
    cpu_seconds = seconds if counts_cpu_time and sys.platform != "win32" else 0
    job = pickle.dumps((work, arguments, cpu_seconds))
    if not _slots[pool].acquire(timeout=_WAIT_FOR_WORKER_SECONDS):
        raise TokenloupeError("The server is busy with other visitors' work.", "Try again in a moment.")
    try:
        idle = _idle.setdefault((os.getpid(), pool), [])  # A forked process must not use its parent's workers.
        worker = _take(idle) or _Worker(pool)
        outcome, value = worker.prepare(prepare)
        if outcome == "returned":
            outcome, value = worker.call(job, cpu_seconds * _BUSY_MACHINE_FACTOR or seconds)
        idle.append(worker)
    finally:
        _slots[pool].release()
    if outcome == "late" and cpu_seconds:
        raise TokenloupeError("The machine is too busy to finish this work in time.", "Try again in a moment.")
    if outcome in ("late", "overrun"):
        raise OverrunError(overrun_message)
    if outcome == "killed":
        raise TokenloupeError("The process that did this work was stopped from outside Tokenloupe.", "Try again.")
    if outcome == "failed":
        raise report_failure(value)
    if outcome == "refused":
        raise value
    return cast(T, value)


def _take(idle: list["_Worker"]) -> "_Worker | None":
    with suppress(IndexError):
        while not (worker := idle.pop()).is_ready():
            worker.end()
        return worker
    return None


class _Worker:
    def __init__(self, pool: PoolName) -> None:
        paths = [str(Path(__file__).parents[2]), *filter(None, [os.environ.get("PYTHONPATH")])]
        threads = {"RAYON_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        # Arrow's own allocator reserves a gigabyte at once, which would count against the cap on memory.
        allocator = {"ARROW_DEFAULT_MEMORY_POOL": "system"}
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, pool, str(_IDLE_SECONDS[pool] + _GRACE_SECONDS)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | threads | allocator | {"PYTHONPATH": os.pathsep.join(paths)},
        )
        self.replies = _listen(self.process)
        self.idle_seconds, self.last_used = _IDLE_SECONDS[pool], time.monotonic()
        self.is_prepared = False

    def is_ready(self) -> bool:
        return self.process.poll() is None and time.monotonic() - self.last_used < self.idle_seconds

    def prepare(self, work: Callable[[], object] | None) -> tuple[str, Any]:
        if work is None or self.is_prepared:
            return "returned", None
        self.is_prepared = True
        return self.call(pickle.dumps((work, (), 0)), _PREPARE_SECONDS)

    def call(self, job: bytes, seconds: float) -> tuple[str, Any]:
        reply = None
        try:
            with suppress(OSError):
                _send(self.process.stdin, (job, seconds + _GRACE_SECONDS))
            reply = self.replies.get(timeout=seconds)
        except queue.Empty:
            return "late", None
        finally:
            self.last_used = time.monotonic()
            if reply is None:
                self.end()
        if reply is not None:
            return cast(tuple[str, Any], pickle.loads(reply))
        if sys.platform != "win32" and self.process.returncode == -signal.SIGPROF:
            return "overrun", None
        # Rust aborts when it is refused memory.
        return "overrun" if self.process.returncode == -signal.SIGABRT else "killed", None

    def end(self) -> None:
        with suppress(OSError), self.process:
            self.process.kill()


def _send(stream: IO[bytes] | None, message: object) -> None:
    assert stream is not None
    pickle.dump(message, stream)
    stream.flush()


def _listen(process: "subprocess.Popen[bytes]") -> "queue.SimpleQueue[bytes | None]":
    """Collect a worker's replies as they arrive, and then None when it has ended."""
    replies: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()

    def read() -> None:
        with suppress(Exception):
            while process.stdout:
                if reply := pickle.load(process.stdout):  # An empty message is only a heartbeat.
                    replies.put(reply)
        process.wait()
        replies.put(None)

    threading.Thread(target=read, daemon=True).start()
    return replies


def _reply_to(job: bytes) -> bytes:
    try:
        work, arguments, cpu_seconds = pickle.loads(job)
        if sys.platform != "win32":  # The timer's signal ends this process. A time of 0 turns the timer off.
            signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
        return pickle.dumps(("returned", work(*arguments)))
    except MemoryError:
        return pickle.dumps(("overrun", None))
    except TokenloupeError as error:
        return pickle.dumps(("refused", error))
    except BaseException as error:
        return pickle.dumps(("failed", describe_failure(error)))


def _serve(pool: PoolName, idle_seconds: float) -> NoReturn:
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    if sys.platform != "win32":
        import resource

        if pool != "templates":  # Someone who is typing waits for a template, so it keeps its priority.
            os.nice(10)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_DATA, (_MAX_MEMORY_BYTES, _MAX_MEMORY_BYTES))
    turn_to_write = threading.Lock()

    def send(message: bytes) -> None:
        try:
            with turn_to_write:
                _send(replies, message)
        except OSError:  # The server is gone, so nobody wants the work any more.
            os._exit(0)

    def beat() -> NoReturn:
        """Write to the server every second. If it has gone, the write fails on every system, and this worker exits."""
        while True:
            time.sleep(_HEARTBEAT_SECONDS)
            send(b"")

    threading.Thread(target=beat, daemon=True).start()
    with suppress(EOFError, OSError, pickle.UnpicklingError):  # The server has closed the pipe.
        while True:
            _leave_after(idle_seconds)
            job, seconds = pickle.load(sys.stdin.buffer)
            _leave_after(seconds)
            send(_reply_to(job))
    os._exit(0)


def _leave_after(seconds: float) -> None:
    """End this process after some seconds. Calling this again restarts the timer.

    This timer does not need the GIL, so it also ends work that is stuck in C code and blocks the heartbeat.
    """
    faulthandler.dump_traceback_later(seconds, exit=True)


if __name__ == "__main__":
    _serve(cast(PoolName, sys.argv[1]), float(sys.argv[2]))
