"""Load a tokenizer without stalling the visitors who are typing.

Reading JSON and building a model hold the GIL, and transformers does each several times over. So a worker process loads
a large checkpoint and compares the result with its tokenizer.json. The server only unpickles what the worker made.
A checkpoint that a visitor named goes to a worker whatever its size, because its files have to be screened first.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from tokenloupe import loading
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.workers import OverrunError, run_isolated
from tokenloupe.findings.subjects.tokenizer_file import FileVariant, read_file_variant
from tokenloupe.loading.files import PIPELINE
from tokenloupe.loading.hub.address import read_address
from tokenloupe.loading.hub.snapshots import find_snapshot
from tokenloupe.loading.hub.visitors import is_visitors_choice
from tokenloupe.loading.openai_encodings import encoding_name
from tokenloupe.loading.options import LoadOptions
from tokenloupe.loading.saving import saved_name
from tokenloupe.loading.screening import load_visitors_checkpoint

# For a smaller tokenizer.json, starting a worker would take several times longer than the load.
_LARGE_BYTES = 4 * 1024**2
_SECONDS = 300


def load_in_background(source: str, options: LoadOptions, *, may_be_path: bool) -> LoadedTokenizer:
    if may_be_path and Path(source).exists():
        tokenizer = _load_trusted(partial(loading.load, source, **options.given()), Path(source))
    elif encoding_name(source):
        tokenizer = loading.load_named(source, options)
    elif is_visitors_choice(address := read_address(source)):
        tokenizer = load_visitors_checkpoint(find_snapshot(address), options, read_file_variant)
    else:
        snapshot = find_snapshot(address)
        tokenizer = _load_trusted(partial(loading.load_snapshot, snapshot, options), snapshot.folder)
    if tokenizer.origin.is_converted:  # Generated code must name a saved copy, as visitors do not have our cache.
        tokenizer = replace(tokenizer, origin=replace(tokenizer.origin, saved_as=saved_name(tokenizer)))
    return tokenizer


def is_outdated(source: str, tokenizer: LoadedTokenizer) -> bool:
    """Ask the Hub whether loading a checkpoint again would give another result."""
    snapshot = find_snapshot(read_address(source))
    is_settled = tokenizer.origin.doubt is not None and snapshot.unconfirmed is None
    return is_settled or snapshot.commit != tokenizer.origin.commit


def _load_trusted(load: Callable[[], LoadedTokenizer], folder: Path) -> LoadedTokenizer:
    if (folder / PIPELINE).is_file() and (folder / PIPELINE).stat().st_size > _LARGE_BYTES:
        with suppress(OverrunError):  # If the worker hits a limit, load here: the server has more memory.
            tokenizer, variant = run_isolated(_with_variant, load, seconds=_SECONDS, overrun_message="", pool="loading")
            tokenizer.remember(read_file_variant, variant)
            return tokenizer
    return _with_variant(load)[0]


def _with_variant(load: Callable[[], LoadedTokenizer]) -> tuple[LoadedTokenizer, FileVariant | None]:
    tokenizer = load()
    return tokenizer, tokenizer.derived(read_file_variant)
