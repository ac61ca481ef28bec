"""English-like texts of a given length in tokens, shuffled from the project's own sample."""

import random
from importlib.resources import files

from tokenloupe.api import Tokenizer


def text_of(tokenizer: Tokenizer, tokens: int, seed: int = 0) -> str:
    words = files("tokenloupe").joinpath("samples/demo.txt").read_text(encoding="utf-8").split()
    chosen = random.Random(seed).choices(words, k=tokens)
    text = "\n".join(" ".join(chosen[start : start + 60]) for start in range(0, tokens, 60))
    offsets = tokenizer.inspect(text, add_special_tokens=False).rows[0].offset_mapping
    assert offsets is not None
    return text[: offsets[tokens - 1][1]]
