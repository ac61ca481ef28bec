"""Compile and run chat templates in a process that can be stopped, because a template is a program."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from tokenloupe.core.messages import Message
from tokenloupe.core.transformers_internals import import_template_engine
from tokenloupe.core.workers import run_isolated

T = TypeVar("T")

RENDER_SECONDS = 5.0

# Rendering takes a millisecond, but starting a second worker takes seconds. So callers take turns with one worker, and
# use another only if the wait gets long.
_turn = threading.Lock()
_TURN_SECONDS = 0.2
_stays_in_process = ContextVar("stays_in_process", default=False)


@contextmanager
def templates_in_this_process() -> Iterator[None]:
    """Run templates without a worker, which is faster.

    Use it only for a template that is sure to finish, or inside work that can be stopped as a whole, such as an audit.
    """
    before = _stays_in_process.set(True)
    try:
        yield
    finally:
        _stays_in_process.reset(before)


def run_template_work(work: Callable[..., T], *arguments: object) -> T:
    if _stays_in_process.get():
        return work(*arguments)
    overrun = Message(
        f"The chat template was stopped: it computed for over {RENDER_SECONDS:g} seconds or used too much memory.",
        "Look in it for a loop that does not end, or give fewer messages.",
    )
    has_turn = _turn.acquire(timeout=_TURN_SECONDS)
    try:
        # Importing the template engine takes seconds, which should not count against a template.
        return run_isolated(
            work,
            *arguments,
            seconds=RENDER_SECONDS,
            overrun_message=overrun,
            pool="templates",
            counts_cpu_time=True,
            prepare=import_template_engine,
        )
    finally:
        if has_turn:
            _turn.release()


def warm_up() -> None:
    """Start a worker, so that the first conversation does not wait for one."""
    run_template_work(import_template_engine)
