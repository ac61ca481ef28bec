"""Word-level and character-level splitting, to set beside a real tokenizer."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Literal

from tokenizers import Tokenizer as RustTokenizer

from tokenloupe.building.recipe import PAD, UNK, Recipe
from tokenloupe.building.training import between_special_tokens, count_words, lookup_model, train
from tokenloupe.core.inputs import check_text
from tokenloupe.core.pieces import read_piece
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.loading.custom import from_backend
from tokenloupe.rendering.meanings import special_meanings
from tokenloupe.rendering.view_model import Entry, known_entries

BASELINES: dict[str, Literal["word", "character"]] = {"Words": "word", "Characters": "character"}
_MAX_REMEMBERED_CHARACTERS = 1_000
"""A larger vocabulary stays out of the cache that visitors share, since one word can be as long as its text."""


def baseline(name: str, texts: Sequence[str]) -> LoadedTokenizer:
    """One of `BASELINES`, fitted on the very texts it is to split, so that nothing in them is unknown."""
    for text in texts:
        check_text(text, "the text")
    unfitted = _unfitted(name)
    if BASELINES[name] == "word":
        entries = sorted(count_words(unfitted.backend, texts))
    else:
        entries = sorted(set("".join(between_special_tokens(texts))))
    fitted = unfitted.with_model(lookup_model(entries))
    fitted.remember(special_meanings, unfitted.derived(special_meanings))
    if sum(map(len, entries)) <= _MAX_REMEMBERED_CHARACTERS:
        # A key leaves most entries as they were, so how each one is drawn is worked out once.
        drawn = (_entry(name, entry) for entry in entries)
        fitted.remember(known_entries, dict(enumerate(drawn, unfitted.size)))
    return fitted


@cache
def _unfitted(name: str) -> LoadedTokenizer:
    """A lesson fits a baseline on every key, so all but its entries are made once."""
    return wrap(train(Recipe(BASELINES[name], size=None, lowercase=False, rule="punctuation"), []), name)


@lru_cache(maxsize=4_096)
def _entry(name: str, token: str) -> Entry:
    return Entry(token, read_piece(_unfitted(name), token))


def wrap(backend: RustTokenizer, name: str) -> LoadedTokenizer:
    return from_backend(backend, name, pad_token=PAD, unk_token=UNK)
