"""An audit in a worker process, where reading rows cannot hold up the server's other threads.

The two sides talk through a folder: the worker writes its progress there, and stops when the folder goes away.
"""

import json
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass
from pathlib import Path

from tokenloupe.auditing import Audit, Columns, DataFile, Progress, audit
from tokenloupe.auditing.reading.texts import explained_full_disk
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.workers import OverrunError, run_isolated

MAX_ROWS = 3_000_000
MAX_TEXT_BYTES = 600 * 1024**2
MAX_MINUTES = 10
USE_THE_COMMAND = "Audit a part of it here, or all of it with the command: tokenloupe audit FILE"


@dataclass(frozen=True)
class Request:
    files: tuple[DataFile, ...]
    columns: Columns
    test_files: tuple[DataFile, ...] = ()
    compared: tuple[str, ...] = ()
    """What the picker calls each compared tokenizer. Uploads can share a name of their own."""


@dataclass(frozen=True)
class Exchange:
    folder: Path

    @property
    def texts(self) -> Path:
        return self.folder / "texts.arrow"

    def raise_if_stopped(self) -> None:
        if not self.folder.exists():
            raise TokenloupeError("The audit was stopped.")

    def progress(self) -> Progress | None:
        """None until the audit has its turn."""
        try:
            return Progress(*json.loads((self.folder / "progress").read_bytes()))
        except OSError:
            return None

    def report(self, progress: Progress) -> None:
        self.raise_if_stopped()
        # A small upload can unpack to any size.
        if progress.rows > MAX_ROWS or progress.text_bytes > MAX_TEXT_BYTES:
            raise TokenloupeError(
                f"This data set is over the page's limit of {MAX_ROWS:,} rows or {MAX_TEXT_BYTES >> 20} MB of text.",
                USE_THE_COMMAND,
            )
        with suppress(OSError):
            (self.folder / "next").write_text(json.dumps(astuple(progress)))
            (self.folder / "next").replace(self.folder / "progress")


def audit_here(tokenizers: Sequence[LoadedTokenizer], request: Request, exchange: Exchange) -> Audit:
    """The first tokenizer is the main one, and the others are compared with it."""
    with explained_full_disk():
        return audit(
            tokenizers[0],
            request.files,
            request.columns,
            test_files=request.test_files,
            compare=dict(zip(request.compared, tokenizers[1:], strict=True)),
            texts_path=exchange.texts,
            report=exchange.report,
        )


def audit_in_worker(tokenizers: Sequence[LoadedTokenizer], request: Request, exchange: Exchange) -> Audit:
    exchange.report(Progress())
    started = time.monotonic()
    try:
        return run_isolated(audit_here, tokenizers, request, exchange, seconds=MAX_MINUTES * 60, overrun_message="")
    except OverrunError:
        if time.monotonic() - started >= MAX_MINUTES * 60:
            cause = f"The audit took more than the {MAX_MINUTES} minutes that the page allows."
        else:
            cause = "The audit needed more memory than the page allows."
        fewer = "Compare fewer tokenizers at once. " if request.compared else ""
        raise OverrunError(cause, fewer, USE_THE_COMMAND) from None
