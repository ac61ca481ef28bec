"""Word-level and character-level splitting, to set beside a real tokenizer."""

from collections.abc import Sequence
from typing import Literal

from tokenizers import Tokenizer as RustTokenizer

from tokenloupe.building.recipe import PAD, UNK, Recipe
from tokenloupe.building.training import train
from tokenloupe.core.inputs import check_text
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.loading.custom import from_backend

BASELINES: dict[str, Literal["word", "character"]] = {"Words": "word", "Characters": "character"}


def baseline(name: str, texts: Sequence[str]) -> LoadedTokenizer:
    """One of `BASELINES`, fitted on the very texts it is to split, so that nothing in them is unknown."""
    for text in texts:
        check_text(text, "the text")
    recipe = Recipe(BASELINES[name], size=None, lowercase=False, rule="punctuation")
    return wrap(train(recipe, texts), name)


def wrap(backend: RustTokenizer, name: str) -> LoadedTokenizer:
    return from_backend(backend, name, pad_token=PAD, unk_token=UNK)
