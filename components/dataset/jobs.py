"""A visitor's audit, running beside the page. Uploads take turns in one worker process."""

import threading
import weakref
from concurrent.futures import Future, wait

from components.dataset.storage import Stored
from tokenloupe.auditing import SAMPLE, Audit
from tokenloupe.auditing.worker import Exchange, Request, audit_here, audit_in_worker
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import first_line

# One of the server's two workers, so that the other stays free for short work.
big_work = threading.BoundedSemaphore(1)


class Job:
    def __init__(self, tokenizer: LoadedTokenizer, request: Request) -> None:
        self.request = request
        self.was_stopped = False
        self._tokenizer = weakref.ref(tokenizer)
        self.stored: Stored[Audit] = Stored()
        self.exchange = Exchange(self.stored.folder)
        self._done: Future[TokenloupeError | None] = Future()
        # The thread does not refer to the job, so a visitor who leaves stops it and frees its room.
        self.discard = weakref.finalize(self, self.stored.release)
        threading.Thread(target=_run, args=(tokenizer, request, self.stored, self._done), daemon=True).start()

    def stop(self) -> None:
        self.was_stopped = True
        self.discard()

    def is_for(self, tokenizer: LoadedTokenizer, request: Request) -> bool:
        return self._tokenizer() is tokenizer and self.request == request

    def is_done(self, wait_seconds: float = 0) -> bool:
        return bool(wait([self._done], wait_seconds).done)

    @property
    def error(self) -> TokenloupeError | None:
        return self._done.result()


def _run(
    tokenizer: LoadedTokenizer, request: Request, stored: Stored[Audit], done: Future[TokenloupeError | None]
) -> None:
    exchange = Exchange(stored.folder)
    try:
        if request.file == SAMPLE and request.test_file is None:
            result = audit_here(tokenizer, request, exchange)
        else:
            while not big_work.acquire(timeout=0.2):
                exchange.raise_if_stopped()
            try:
                result = audit_in_worker(tokenizer, request, exchange)
            finally:
                big_work.release()
        stored.fill(result, result.memory_bytes)
        done.set_result(None)
    except Exception as error:
        stored.release()
        # A new error, because the old one's traceback would keep the tokenizer alive.
        unexpected = f"The audit failed ({first_line(error)}). Check the file and the server's free disk space."
        done.set_result(TokenloupeError(str(error) if isinstance(error, TokenloupeError) else unexpected))
