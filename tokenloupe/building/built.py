"""Train in a worker process, so that one visitor's text cannot hold up the others."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from tokenizers import Tokenizer as RustTokenizer

from tokenloupe.building.baselines import wrap
from tokenloupe.building.corpus import Corpus
from tokenloupe.building.merges import MergeHistory
from tokenloupe.building.recipe import KINDS, Recipe
from tokenloupe.building.scoring import Score, curve, score
from tokenloupe.building.training import count_words, train
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.messages import Message
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.workers import run_isolated

T = TypeVar("T")

MAX_TRAINING_SECONDS = 45
# So little text trains in milliseconds, and should not queue for a worker behind someone's long run.
MAX_CHARACTERS_IN_PROCESS = 1_000


@dataclass(frozen=True, eq=False)
class Built:
    recipe: Recipe
    corpus: Corpus
    leak: bool
    """Whether the held-out texts were fitted on too."""
    tokenizer: LoadedTokenizer
    words: Counter[str]
    score: Score

    @cached_property
    def entries(self) -> tuple[str, ...]:
        """The vocabulary in ID order."""
        return tuple(map(self.tokenizer.id_to_token, range(self.tokenizer.size)))

    @cached_property
    def merges(self) -> MergeHistory:
        return MergeHistory(self.tokenizer, self.words)


def build(recipe: Recipe, corpus: Corpus, *, leak: bool = False) -> Built:
    saved, words, held_out_score = _isolated(_fit, recipe, corpus, leak)
    name = f"{KINDS[recipe.kind]} ({held_out_score.entries:,} entries)"
    return Built(recipe, corpus, leak, wrap(RustTokenizer.from_str(saved), name), words, held_out_score)


def word_vocabulary(texts: Sequence[str]) -> LoadedTokenizer:
    """A tokenizer with one entry for each word of the texts."""
    return build(Recipe(), Corpus(tuple(texts), ())).tokenizer


def size_curve(recipe: Recipe, corpus: Corpus, *, leak: bool = False) -> tuple[Score, ...]:
    """The recipe's scores over a range of vocabulary sizes."""
    if not corpus.held_out:
        raise TokenloupeError("There is nothing to measure on.", "Type at least one held-out text.")
    return _isolated(curve, recipe, corpus, leak)


def _isolated(work: Callable[[Recipe, Corpus, bool], T], recipe: Recipe, corpus: Corpus, leak: bool) -> T:
    if sum(map(len, corpus.training + corpus.held_out)) <= MAX_CHARACTERS_IN_PROCESS:
        return work(recipe, corpus, leak)
    overrun = Message(
        f"Training {KINDS[recipe.kind]} on this text passed the limit of {MAX_TRAINING_SECONDS} seconds.",
        "Use less text, or break up very long lines that have no spaces.",
    )
    return run_isolated(work, recipe, corpus, leak, seconds=MAX_TRAINING_SECONDS, overrun_message=overrun)


def _fit(recipe: Recipe, corpus: Corpus, leak: bool) -> tuple[str, Counter[str], Score]:
    texts = corpus.fitted_on(leak=leak)
    backend = train(recipe, texts)
    return backend.to_str(), count_words(backend, texts), score(recipe.kind, backend, corpus.held_out)
