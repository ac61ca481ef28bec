"""The tokenizers that all visitors share: which may be loaded, and a bounded cache of those that are."""

import gc
import threading
import time
from pathlib import Path
from weakref import WeakSet

from components.shell.bounded_cache import BoundedCache
from components.shell.tuning import tune_interpreter
from tokenloupe import loading
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.serving import ServerOptions
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import listing, quoted
from tokenloupe.loading.catalog import CHECKPOINTS
from tokenloupe.loading.hub import load_from_hub

# Memory grows with the vocabulary, by 1 to 2.5 KB an entry. The picker's six largest fit, as Compare needs.
_MOST_ENTRIES = 650_000
_MOST_PRIVATE_ENTRIES = 2_000_000
_SMALLEST_WEIGHT = 20_000
# Without this, every keystroke would wait for the Hub to fail again.
_RETRY_SECONDS = 20

_loaded: BoundedCache[LoadedTokenizer] = BoundedCache(_MOST_ENTRIES)
_failures: BoundedCache[tuple[float, type[TokenloupeError], str]] = BoundedCache(100)
_loading: BoundedCache[threading.Lock] = BoundedCache(100)
_private: WeakSet[LoadedTokenizer] = WeakSet()
_loading_lock = threading.Lock()


def is_restricted() -> bool:
    """Whether the teacher holds visitors to the server's own checkpoints."""
    return ServerOptions.from_environment().restricted


def offered() -> list[str]:
    """The names for a picker, the default first."""
    return list(dict.fromkeys([*_named_sources(), *([] if is_restricted() else CHECKPOINTS)]))


def peek(name: str, add_prefix_space: bool | None = None) -> LoadedTokenizer | None:
    return _loaded.get((name, add_prefix_space)) if not is_restricted() or name in offered() else None


def load(name: str, add_prefix_space: bool | None = None) -> LoadedTokenizer:
    """Load once, however many visitors ask at the same moment."""
    if is_restricted() and name not in offered():
        raise TokenloupeError(f"This server does not offer {quoted(name, 100)}. Pick from {listing(offered(), 10)}.")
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
        gc.collect()  # A tokenizer that was just pushed out refers to itself through its caches.
        return tokenizer


def admit_private(tokenizer: LoadedTokenizer) -> None:
    """Count a visitor's own tokenizer for as long as it lives, and refuse it if there is no room."""

    def is_full() -> bool:
        return sum(other.size for other in {*_private, tokenizer}) > _MOST_PRIVATE_ENTRIES

    with _loading_lock:
        if is_full():
            gc.collect()
        if is_full():
            raise TokenloupeError(
                f"Visitors' own tokenizers fill this server's limit of {_MOST_PRIVATE_ENTRIES:,} entries. "
                "Try again when someone has left, or name yours on the command line."
            )
        _private.add(tokenizer)


def forget_failure(name: str, add_prefix_space: bool | None = None) -> None:
    _failures.discard((name, add_prefix_space))


def _load(name: str, add_prefix_space: bool | None) -> LoadedTokenizer:
    tune_interpreter()
    if source := _named_sources().get(name):
        return loading.load(source, add_prefix_space=add_prefix_space)
    # Never `loading.load`: a visitor's name must not open a path on the server.
    return load_from_hub(name, options={} if add_prefix_space is None else {"add_prefix_space": add_prefix_space})


def _named_sources() -> dict[str, str]:
    """The command line's checkpoints. A path goes by its last parts, as many as tell it from the others."""
    named: dict[str, str] = {}
    for source in ServerOptions.from_environment().checkpoints:
        parts = Path(source).parts if Path(source).is_absolute() else (source,)
        names = ("/".join(parts[-length:]) for length in range(1, len(parts) + 1))
        named[next((name for name in names if name not in named), source)] = source
    return named
