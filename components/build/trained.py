"""Train once for each choice."""

import threading
from collections.abc import Callable
from typing import Any, TypeVar

from cachetools import LRUCache

from components.build.texts import typed_corpus
from components.shell import live
from components.shell.state.build import BuildState
from tokenloupe.building.built import Built, build
from tokenloupe.building.corpus import Corpus, samples
from tokenloupe.building.recipe import Recipe
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.messages import Message
from tokenloupe.core.workers import OverrunError

T = TypeVar("T")
_Key = tuple[str, Recipe, Corpus, bool]

_MAX_RESULTS = 8
# A class works on the same samples, so each of those is trained once. A visitor's own text is never kept here.
_for_samples: LRUCache[_Key, Any] = LRUCache(200)
_samples_lock = threading.Lock()


def current_vocabulary() -> Built:
    """The chosen recipe, fitted on what the boxes hold now."""
    state = BuildState.current()
    live.may_wait()
    return trained(build, state.recipe, typed_corpus(), leak=state.leak)


def trained(work: Callable[..., T], recipe: Recipe, corpus: Corpus, *, leak: bool) -> T:
    """The result of `work`. A timeout is remembered too, or every click would wait for it again."""
    state, key = BuildState.current(), (work.__name__, recipe, corpus, leak)
    result: T | Message | None = _find(state, key)
    if result is None:
        # A run and the live channel can both ask at once, and one visitor must not take every worker.
        with state.training_lock:
            result = _find(state, key) or _train(state, key, lambda: work(recipe, corpus, leak=leak))
    if isinstance(result, Message):
        raise TokenloupeError(result)
    return result


def _find(state: BuildState, key: _Key) -> Any:
    with _samples_lock:
        return state.results.get(key) or _for_samples.get(key)


def _train(state: BuildState, key: _Key, work: Callable[[], T]) -> T | Message:
    corpus = key[2]
    result: T | Message
    try:
        result = work()
    except OverrunError as error:
        result = error.message
    if corpus in samples().values() and not isinstance(result, Message):
        with _samples_lock:
            _for_samples[key] = result
    else:
        same_texts = [(old, kept) for old, kept in state.results.items() if old[2] == corpus]
        state.results = dict([*same_texts, (key, result)][-_MAX_RESULTS:])
    return result
