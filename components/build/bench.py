"""What a visitor has set up on the Build page, and the results that belong to it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import streamlit as st

from components.bounded_cache import BoundedCache
from components.synced import synced
from tokenloupe import TokenloupeError
from tokenloupe.building.corpus import Corpus, samples
from tokenloupe.building.recipe import SUBWORD_KINDS, Kind, Recipe
from tokenloupe.isolation import OverrunError

T = TypeVar("T")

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
    results: dict[tuple[str, Recipe, Corpus, bool], Any] = field(default_factory=dict)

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
        """Train once for each choice. A failure is kept too, or every click would wait for it again."""
        key = work.__name__, recipe, corpus, leak
        self.results = {old: result for old, result in self.results.items() if old[2] == corpus}
        result = self.results.get(key) or _for_samples.get(key)
        if result is None:
            try:
                with st.spinner("Training…"):
                    result = work(recipe, corpus, leak=leak)
            except OverrunError as error:
                result = str(error)
            if corpus in samples().values() and not isinstance(result, str):
                _for_samples.put(key, result)
            else:
                self.results = dict([*self.results.items(), (key, result)][-_MOST_REMEMBERED:])
        if isinstance(result, str):
            raise TokenloupeError(result)
        return result


def current() -> Bench:
    if "bench" not in st.session_state:
        st.session_state["bench"] = Bench()
        st.session_state["bench"].use(next(iter(samples().values())))
    bench: Bench = st.session_state["bench"]
    return bench
