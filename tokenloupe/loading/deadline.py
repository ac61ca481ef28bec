"""Stop waiting for a download, whatever retries and timeouts its client has."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


def within(seconds: float, work: Callable[[], T], meanwhile: Callable[[], object] = lambda: None) -> T:
    """Return the result of `work`, or raise a TimeoutError. The work goes on, so a later try may find it done.

    The wait starts once `meanwhile`, which the caller would otherwise do afterwards, has returned.
    """
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    meanwhile()
    return outcome.result(seconds)
