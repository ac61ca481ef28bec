"""The tokenizers that all visitors share: which may be loaded, and a bounded cache of those that are."""

import gc
import threading
import time
from functools import cache
from pathlib import Path

import tokenloupe
from components.bounded_cache import BoundedCache
from tokenloupe import TokenloupeError
from tokenloupe.loading.catalog import CHECKPOINTS
from tokenloupe.loading.hub import load_from_hub
from tokenloupe.loading.pretrained import import_transformers
from tokenloupe.serving import ServerOptions
from tokenloupe.tokenizer import Tokenizer
from tokenloupe.wording import listing, quoted

# Memory grows with the vocabulary, by about a kilobyte an entry.
_MOST_ENTRIES = 500_000
_SMALLEST_WEIGHT = 20_000
# Without this, every keystroke would wait for the Hub to fail again.
_RETRY_SECONDS = 20

_loaded: BoundedCache[Tokenizer] = BoundedCache(_MOST_ENTRIES)
_failures: BoundedCache[tuple[float, type[TokenloupeError], str]] = BoundedCache(100)
_loading: BoundedCache[threading.Lock] = BoundedCache(100)
_loading_lock = threading.Lock()


def is_restricted() -> bool:
    """Whether the teacher holds visitors to the server's own checkpoints."""
    return ServerOptions.from_environment().restricted


def offered() -> list[str]:
    """The names for a picker, the default first."""
    return list(dict.fromkeys([*_named_sources(), *([] if is_restricted() else CHECKPOINTS)]))


def peek(name: str, add_prefix_space: bool | None = None) -> Tokenizer | None:
    return _loaded.get((name, add_prefix_space))


def load(name: str, add_prefix_space: bool | None = None) -> Tokenizer:
    """Load once, however many visitors ask at the same moment."""
    key = name, add_prefix_space
    with _loading_lock:
        lock = _loading.get(key) or threading.Lock()
        _loading.put(key, lock)
    with lock:
        if tokenizer := _loaded.get(key):
            return tokenizer
        if (failure := _failures.get(key)) and time.monotonic() - failure[0] < _RETRY_SECONDS:
            raise failure[1](failure[2])
        try:
            tokenizer = _load(name, add_prefix_space)
        except TokenloupeError as error:
            _failures.put(key, (time.monotonic(), type(error), str(error)))
            raise
        _loaded.put(key, tokenizer, max(tokenizer.size, _SMALLEST_WEIGHT))
        return tokenizer


def forget_failure(name: str, add_prefix_space: bool | None = None) -> None:
    _failures.discard((name, add_prefix_space))


def _load(name: str, add_prefix_space: bool | None) -> Tokenizer:
    _freeze_libraries()
    if source := _named_sources().get(name):
        return tokenloupe.load(source, add_prefix_space=add_prefix_space)
    if is_restricted():
        raise TokenloupeError(f"This server does not offer {quoted(name, 100)}. Pick from {listing(offered(), 10)}.")
    # Never `tokenloupe.load`: a visitor's name must not open a path on the server.
    return load_from_hub(name, options={} if add_prefix_space is None else {"add_prefix_space": add_prefix_space})


def _named_sources() -> dict[str, str]:
    """The command line's checkpoints. A path goes by its last parts, as many as tell it from the others."""
    named: dict[str, str] = {}
    for source in ServerOptions.from_environment().checkpoints:
        parts = Path(source).parts if Path(source).is_absolute() else (source,)
        names = ("/".join(parts[-length:]) for length in range(1, len(parts) + 1))
        named[next((name for name in names if name not in named), source)] = source
    return named


@cache
def _freeze_libraries() -> None:
    """Take the imported libraries out of the collector's sight, or each full collection stalls everyone's typing."""
    import_transformers()
    gc.collect()
    gc.freeze()
