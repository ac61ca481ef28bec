"""The cache of tokenizers that all visitors share, and the rules for which checkpoints they may load."""

import gc
import threading
from pathlib import Path
from typing import NamedTuple
from weakref import WeakSet

from cachetools import LRUCache, TTLCache

from components.shell.resources.tokenizer_loading import is_outdated, load_in_background
from components.shell.resources.tuning import tune_interpreter
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.messages import Message
from tokenloupe.core.serving import ServerOptions
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import listing, quoted
from tokenloupe.loading.catalog import CHECKPOINTS
from tokenloupe.loading.hub import HubUnreachableError
from tokenloupe.loading.options import LoadOptions

# The limits count vocabulary entries, each of which takes 1 to 2.5 KB. The picker's six largest tokenizers fit in the
# cache together, because Compare can show six.
_MAX_ENTRIES = 1_100_000
_MAX_PRIVATE_ENTRIES = 2_000_000
# A free hosting service has under 3 GB of memory in all.
_MAX_PRIVATE_ENTRIES_IF_PUBLIC = 300_000
_MIN_WEIGHT = 20_000
_LOADED_AT_START = 6
# A failed load is remembered for this long, or every keystroke would wait for the Hub to fail again.
_RETRY_SECONDS = 20
# A checkpoint that is in use is compared with the Hub this often, in the background.
FOLLOW_SECONDS = 600


class _Key(NamedTuple):
    name: str
    add_prefix_space: bool | None
    is_shared: bool
    """Whether others can connect. A server may learn this late, and must not give them what only its owner may load."""


_loaded: LRUCache[_Key, LoadedTokenizer] = LRUCache(
    _MAX_ENTRIES, getsizeof=lambda tokenizer: min(max(tokenizer.size, _MIN_WEIGHT), _MAX_ENTRIES)
)
_failures: TTLCache[_Key, tuple[type[TokenloupeError], Message]] = TTLCache(100, _RETRY_SECONDS)
_followed: TTLCache[_Key, bool] = TTLCache(1_000, FOLLOW_SECONDS)
_turns: LRUCache[_Key, threading.Lock] = LRUCache(100)
_private: WeakSet[LoadedTokenizer] = WeakSet()
_lock = threading.Lock()


def is_restricted() -> bool:
    """Tell whether visitors may use only the checkpoints that the server was started with."""
    return ServerOptions.from_environment().restricted


def offered() -> list[str]:
    """List the checkpoints for a picker, the default first."""
    return list(dict.fromkeys([*_named_sources(), *([] if is_restricted() else CHECKPOINTS)]))


def wanted_at_start() -> list[str]:
    """List what to load at the start, so that no lesson waits: the command line's first checkpoints, or the default."""
    return list(_named_sources())[:_LOADED_AT_START] or offered()[:1]


def peek(name: str, add_prefix_space: bool | None = None) -> LoadedTokenizer | None:
    """Return the tokenizer if it is loaded already, or else None."""
    if is_restricted() and name not in offered():
        return None
    key = _key(name, add_prefix_space)
    with _lock:
        tokenizer = _loaded.get(key)
        if tokenizer and tokenizer.origin.commit and key not in _followed:
            _followed[key] = True
            threading.Thread(target=_follow_the_hub, args=(key, tokenizer), daemon=True).start()
    return tokenizer


def load(name: str, add_prefix_space: bool | None = None) -> LoadedTokenizer:
    """Return a tokenizer, loading it only once however many visitors ask at the same moment."""
    if is_restricted() and name not in offered():
        raise TokenloupeError(
            f"This server does not offer {quoted(name, 100)}.", f"Pick from {listing(offered(), 10)}."
        )
    key = _key(name, add_prefix_space)
    with _lock:
        turn = _turns.setdefault(key, threading.Lock())
    with turn:
        with _lock:
            tokenizer, failure = _loaded.get(key), _failures.get(key)
        if failure and not tokenizer:
            raise failure[0](failure[1])
        return tokenizer or _load(key)


def admit_private(tokenizer: LoadedTokenizer) -> None:
    """Count a visitor's own tokenizer against the server's limit until it is freed. Raise if there is no room."""
    limit = _MAX_PRIVATE_ENTRIES_IF_PUBLIC if ServerOptions.from_environment().is_public else _MAX_PRIVATE_ENTRIES

    def is_full() -> bool:
        return sum(other.size for other in {*_private, tokenizer}) > limit

    with _lock:
        if is_full():
            gc.collect()
        if is_full():
            raise TokenloupeError(
                f"Visitors' own tokenizers fill this server's limit of {limit:,} entries.",
                "Try again when someone has left, or name yours on the command line.",
            )
        _private.add(tokenizer)


def forget_failure(name: str, add_prefix_space: bool | None = None) -> None:
    """Have the next `load` try again, if the last one failed or could not fetch some of the files."""
    with _lock:
        _failures.pop(key := _key(name, add_prefix_space), None)
        if key in _loaded and _loaded[key].facts.missed_files:
            del _loaded[key]


def clear() -> None:
    with _lock:
        _loaded.clear()
        _failures.clear()


def _key(name: str, add_prefix_space: bool | None) -> _Key:
    return _Key(name, add_prefix_space, ServerOptions.from_environment().is_shared)


def _follow_the_hub(key: _Key, tokenizer: LoadedTokenizer) -> None:
    """Load a checkpoint again if it has changed. Visitors keep getting the old one until then."""
    try:
        if is_outdated(_named_sources().get(key.name, key.name), tokenizer):
            _load(key)
    except HubUnreachableError:
        pass
    except TokenloupeError:  # It has become private, or no longer loads. The next visitor is told why.
        with _lock:
            _loaded.pop(key, None)


def _load(key: _Key) -> LoadedTokenizer:
    tune_interpreter()
    name, add_prefix_space = key.name, key.add_prefix_space
    # Only the command line's own names may open a path on the server.
    source = _named_sources().get(name)
    try:
        tokenizer = load_in_background(
            source or name, LoadOptions(add_prefix_space=add_prefix_space), may_be_path=source is not None
        )
    except TokenloupeError as error:
        with _lock:
            _failures[key] = type(error), error.message
        raise
    with _lock:
        held = len(_loaded)
        _loaded[key], _followed[key] = tokenizer, True
        pushed_out = len(_loaded) <= held
    if pushed_out:
        gc.collect()  # A tokenizer refers to itself through its caches, so only the collector can free it.
    return tokenizer


def _named_sources() -> dict[str, str]:
    """Map the names that visitors see to the checkpoints on the command line.

    A path is named by as few of its last parts as are unique: /a/model and /b/model become `model` and `b/model`.
    """
    named: dict[str, str] = {}
    for source in ServerOptions.from_environment().checkpoints:
        parts = Path(source).parts if Path(source).is_absolute() else (source,)
        names = ("/".join(parts[-length:]) for length in range(1, len(parts) + 1))
        named[next((name for name in names if name not in named), source)] = source
    return named
