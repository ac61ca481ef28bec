"""Run a visitor's audit in the background. Audits of uploaded files take turns in one worker process."""

import copy
import threading
import weakref
from collections.abc import Sequence
from concurrent.futures import Future, wait

from components.shell.resources.storage import Stored
from tokenloupe.auditing import SAMPLE, Audit
from tokenloupe.auditing.running.worker import Exchange, Request, audit_here, audit_in_worker
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.failures import report_failure
from tokenloupe.core.tokenizer import LoadedTokenizer

# Long work holds this, so that it uses only one of the server's two workers and the other stays free for short work.
big_work = threading.BoundedSemaphore(1)


class Job:
    def __init__(self, tokenizers: Sequence[LoadedTokenizer], request: Request) -> None:
        self.request = request
        self.was_stopped = False
        self._tokenizers = list(map(weakref.ref, tokenizers))
        self.stored: Stored[Audit] = Stored()
        self.exchange = Exchange(self.stored.folder)
        self._done: Future[TokenloupeError | None] = Future()
        # The thread has no reference to this job. So when the visitor leaves, the job is collected and its folder is
        # removed, which stops the audit.
        self.discard = weakref.finalize(self, self.stored.release)
        threading.Thread(target=_run, args=(tokenizers, request, self.stored, self._done), daemon=True).start()

    def stop(self) -> None:
        self.was_stopped = True
        self.discard()

    def is_for(self, tokenizers: Sequence[LoadedTokenizer], request: Request) -> bool:
        return [own() for own in self._tokenizers] == list(tokenizers) and self.request == request

    def is_done(self, wait_seconds: float = 0) -> bool:
        return bool(wait([self._done], wait_seconds).done)

    @property
    def error(self) -> TokenloupeError | None:
        return self._done.result()


def _run(
    tokenizers: Sequence[LoadedTokenizer], request: Request, stored: Stored[Audit], done: Future[TokenloupeError | None]
) -> None:
    exchange = Exchange(stored.folder)
    try:
        if request.files == (SAMPLE,):  # Its 90 rows take less time than sending a tokenizer to a worker.
            result = audit_here(tokenizers, request, exchange)
        else:
            while not big_work.acquire(timeout=0.2):
                exchange.raise_if_stopped()
            try:
                result = audit_in_worker(tokenizers, request, exchange)
            finally:
                big_work.release()
        stored.fill(result, result.memory_bytes)
        done.set_result(None)
    except Exception as error:
        stored.release()
        # Keep a copy of the error, because the original's traceback would keep the tokenizers in memory.
        done.set_result(copy.copy(error) if isinstance(error, TokenloupeError) else report_failure(error))
