"""An audit in a worker process, where reading rows cannot hold up the server's other threads.

The two sides talk through a folder: the worker writes its progress there, and stops when the folder goes away.
"""

import json
import pickle
from contextlib import suppress
from dataclasses import astuple, dataclass
from pathlib import Path

import pyarrow as pa
import tokenizers

from tokenloupe.auditing import Audit, Columns, DataFile, Progress, audit
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.tokenizer import LoadedTokenizer, Origin
from tokenloupe.core.workers import run_isolated
from tokenloupe.loading.pretrained import import_transformers, load_pretrained

MOST_ROWS = 3_000_000
MOST_CHARACTERS = 300_000_000
MOST_MINUTES = 10
USE_THE_COMMAND = "Audit a part of it here, or all of it with the command: tokenloupe audit FILE"


@dataclass(frozen=True)
class Request:
    file: DataFile
    columns: Columns
    test_file: DataFile | None = None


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
        if progress.rows > MOST_ROWS or progress.characters > MOST_CHARACTERS:
            raise TokenloupeError(
                f"This data set is over the page's limit of {MOST_ROWS:,} rows or {MOST_CHARACTERS:,} characters. "
                + USE_THE_COMMAND
            )
        with suppress(OSError):
            (self.folder / "next").write_text(json.dumps(astuple(progress)))
            (self.folder / "next").replace(self.folder / "progress")


@dataclass(frozen=True)
class _Parcel:
    """A tokenizer on its way to the worker. One that its files can rebuild travels as their location alone."""

    name: str
    origin: Origin
    pickled: bytes | None = None
    unigram: bytes | None = None


def audit_here(tokenizer: LoadedTokenizer, request: Request, exchange: Exchange) -> Audit:
    return audit(
        tokenizer,
        request.file,
        request.columns,
        test_file=request.test_file,
        texts_path=exchange.texts,
        report=exchange.report,
    )


def audit_in_worker(tokenizer: LoadedTokenizer, request: Request, exchange: Exchange) -> Audit:
    exchange.report(Progress())
    overrun = f"The audit needed more than the {MOST_MINUTES} minutes or the memory that the page allows. "
    arguments = _pack(tokenizer), request, exchange
    return run_isolated(_work, *arguments, seconds=MOST_MINUTES * 60, overrun_message=overrun + USE_THE_COMMAND)


def _work(parcel: _Parcel, request: Request, exchange: Exchange) -> Audit:
    # Arrow's own allocator reserves a gigabyte at once, which would count against the worker's cap.
    pa.set_memory_pool(pa.system_memory_pool())
    return audit_here(_unpack(parcel), request, exchange)


def _pack(tokenizer: LoadedTokenizer) -> _Parcel:
    origin = tokenizer.origin
    if origin.kind != "custom" and origin.folder and origin.folder.is_dir():
        return _Parcel(tokenizer.name, origin)
    unigram = tokenizer.backend.model.__getstate__() if tokenizer.algorithm == "Unigram" else None
    return _Parcel(tokenizer.name, origin, pickle.dumps(tokenizer.pretrained), unigram)


def _unpack(parcel: _Parcel) -> LoadedTokenizer:
    if parcel.pickled is None:
        return load_pretrained(parcel.name, parcel.origin)
    import_transformers()
    pretrained = pickle.loads(parcel.pickled)
    if parcel.unigram:
        # Unpickling uses the library's JSON reader, which gets the last digit of some scores wrong.
        model = json.loads(parcel.unigram)
        vocabulary = [(token, score) for token, score in model["vocab"]]
        pretrained.backend_tokenizer.model = tokenizers.models.Unigram(
            vocabulary, model["unk_id"], model["byte_fallback"]
        )
    return LoadedTokenizer(parcel.name, pretrained, parcel.origin)
