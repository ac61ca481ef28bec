"""Replay BPE's training: each merge joins the commonest pair of neighbouring pieces into a new entry."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from tokenizers import models

from tokenloupe.building.recipe import UNK
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.tokenizers_internals import state

Pair = tuple[str, str]

_MAX_SHOWN = 5


@dataclass(frozen=True)
class ChangedWord:
    count: int
    before: tuple[str, ...]
    after: tuple[str, ...]


@dataclass(frozen=True)
class Merge:
    number: int
    pair: Pair
    token_id: int
    candidates: tuple[tuple[Pair, int], ...]
    """The commonest pairs just before this merge, with their counts. The winner is first."""
    words: tuple[ChangedWord, ...]
    """The commonest training words that it changed."""


class MergeHistory:
    def __init__(self, tokenizer: LoadedTokenizer, words: Counter[str]) -> None:
        if not isinstance(tokenizer.model, models.BPE):
            raise TokenloupeError(
                f"Only BPE keeps a list of merges, and this is {tokenizer.algorithm}.", "Build a BPE."
            )
        saved = state(tokenizer.model)
        self._tokenizer, self._words = tokenizer, words
        self._vocabulary: dict[str, int] = saved["vocab"]
        self.pairs: list[Pair] = [(left, right) for left, right in saved["merges"]]
        self._latest: Merge | None = None

    def split(self, text: str, merges: int) -> list[str]:
        """A text's tokens when only the first merges are known."""
        backend = self._tokenizer.private_backend()
        backend.model = self._model(merges)
        tokens: list[str] = backend.encode_batch([text])[0].tokens
        return tokens

    def step(self, number: int) -> Merge:
        """Merges are numbered from 1."""
        if not 1 <= number <= len(self.pairs):
            raise TokenloupeError(f"There is no merge {number:,}.", f"This vocabulary has {len(self.pairs):,}.")
        if (latest := self._latest) and latest.number == number:  # Each part of the page asks for the same one.
            return latest
        pair = self.pairs[number - 1]
        earlier, later = self._model(number - 1), self._model(number)
        counts: Counter[Pair] = Counter()
        changed: list[ChangedWord] = []
        for word, count in self._words.most_common():
            pieces = _pieces(earlier, word)
            for neighbours in pairwise(pieces):
                counts[neighbours] += count
            if len(changed) < _MAX_SHOWN and pair in pairwise(pieces):
                changed.append(ChangedWord(count, pieces, _pieces(later, word)))
        winner = (pair, counts.pop(pair, 0))
        candidates = (winner, *counts.most_common(_MAX_SHOWN - 1))
        merge = self._latest = Merge(number, pair, self._vocabulary["".join(pair)], candidates, tuple(changed))
        return merge

    def _model(self, merges: int) -> models.BPE:
        return models.BPE(self._vocabulary, self.pairs[:merges], unk_token=UNK)


def _pieces(model: models.BPE, word: str) -> tuple[str, ...]:
    return tuple(token.value for token in model.tokenize(word))
