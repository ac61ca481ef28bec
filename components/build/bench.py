"""What a visitor has set up on the Build page, and the results that belong to it."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import streamlit as st

from components.shell.bounded_cache import BoundedCache
from components.shell.synced import synced
from tokenloupe.building.corpus import Corpus, lines, samples
from tokenloupe.building.recipe import SUBWORD_KINDS, Kind, Recipe
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.workers import OverrunError

T = TypeVar("T")
_Key = tuple[str, Recipe, Corpus, bool]

_MOST_REMEMBERED = 8
# A class works on the same samples, so each of those is trained once. A visitor's own text is never kept here.
_for_samples: BoundedCache[Any] = BoundedCache(200)


@dataclass
class Bench:
    training: str = ""
    held_out: str = ""
    kind: Kind = "word"
    rule: str = "words"
    lowercase: bool = True
    word_limit: int | None = None
    subword_size: int = 300
    leak: bool = False
    length: int | None = 6
    _results: dict[_Key, Any] = field(default_factory=dict)
    _training: threading.Lock = field(default_factory=threading.Lock)

    def bind(self, name: str) -> dict[str, Any]:
        """Keyword arguments for the widget that edits a field."""
        return synced(f"build_{name}", getattr(self, name), lambda value: setattr(self, name, value))

    def use(self, corpus: Corpus) -> None:
        self.training, self.held_out = "\n".join(corpus.training), "\n".join(corpus.held_out)
        self.length = Bench.length if corpus == next(iter(samples().values())) else None

    @property
    def recipe(self) -> Recipe:
        size = self.subword_size if self.kind in SUBWORD_KINDS else self.word_limit if self.kind == "word" else None
        return Recipe(self.kind, size, self.lowercase, self.rule)

    def remembered(self, work: Callable[..., T], recipe: Recipe, corpus: Corpus, *, leak: bool) -> T:
        """Train once for each choice. A timeout is kept too, or every click would wait for it again."""
        key = work.__name__, recipe, corpus, leak
        result: T | str | None = self._find(key)
        if result is None:
            # Each click starts a new run beside the old one, and one visitor must not take every worker.
            with st.spinner("Training…"), self._training:
                result = self._find(key) or self._train(key, lambda: work(recipe, corpus, leak=leak))
        if isinstance(result, str):
            raise TokenloupeError(result)
        return result

    def _find(self, key: _Key) -> Any:
        return self._results.get(key) or _for_samples.get(key)

    def _train(self, key: _Key, work: Callable[[], T]) -> T | str:
        corpus = key[2]
        if corpus != Corpus(lines(self.training), lines(self.held_out)):
            st.stop()  # The texts changed while this run waited, and a newer run is drawing the page.
        result: T | str
        try:
            result = work()
        except OverrunError as error:
            result = str(error)
        own = [(old, kept) for old, kept in self._results.items() if old[2] == corpus]
        if corpus in samples().values() and not isinstance(result, str):
            _for_samples.put(key, result)
        else:
            own.append((key, result))
        self._results = dict(own[-_MOST_REMEMBERED:])
        return result


def current() -> Bench:
    if "bench" not in st.session_state:
        st.session_state["bench"] = Bench()
        st.session_state["bench"].use(next(iter(samples().values())))
    bench: Bench = st.session_state["bench"]
    return bench
