"""Time BERT's Rust tokenizer against its pure-Python one, on the same vocabulary and the same rows."""

import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.messages import Message
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.transformers_internals import import_transformers
from tokenloupe.core.workers import run_isolated

_CHARACTERS = 100_000
_MAX_ROWS = 2_000
_MAX_SECONDS = 60


@dataclass(frozen=True)
class Timing:
    rows: int
    rust_seconds: float
    python_seconds: float
    same_ids: bool


def time_both(tokenizer: LoadedTokenizer, text: str) -> Timing:
    """Encode many copies of a text with each, on one core of a worker process."""
    if tokenizer.algorithm != "WordPiece":
        raise TokenloupeError(f"The pure-Python tokenizer here is BERT's, and {tokenizer.name} is not a WordPiece.")
    if not text.strip():
        raise TokenloupeError("There is nothing to time.", "Type a text.")
    entries = list(map(tokenizer.id_to_token, range(tokenizer.size)))
    lowercase = any(step.get("lowercase") for step in tokenizer.stage_config("normalizer"))
    rows = [text] * max(1, min(_MAX_ROWS, _CHARACTERS // len(text)))
    overrun = Message(f"The timing passed {_MAX_SECONDS} seconds.", "Try again when the server is less busy.")
    return run_isolated(_time_in_worker, entries, lowercase, rows, seconds=_MAX_SECONDS, overrun_message=overrun)


def _time_in_worker(entries: list[str], lowercase: bool, rows: list[str]) -> Timing:
    transformers = import_transformers()
    rust = transformers.BertTokenizer({entry: number for number, entry in enumerate(entries)}, do_lower_case=lowercase)
    with TemporaryDirectory(prefix="tokenloupe-") as folder:
        path = Path(folder, "vocab.txt")
        path.write_text("\n".join(entries) + "\n", encoding="utf-8")
        python = transformers.BertTokenizerLegacy(path, do_lower_case=lowercase)
    (rust_seconds, rust_ids), (python_seconds, python_ids) = _timed(rust, rows), _timed(python, rows)
    return Timing(len(rows), rust_seconds, python_seconds, rust_ids == python_ids)


def _timed(tokenizer: Any, rows: list[str]) -> tuple[float, list[list[int]]]:
    tokenizer(rows[:1])
    # Processor time, so that the rest of the class does not change the result.
    start = time.process_time()
    ids = tokenizer(rows)["input_ids"]
    return time.process_time() - start, ids
