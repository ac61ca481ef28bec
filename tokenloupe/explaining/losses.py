"""Which characters a tokenizer loses without leaving an unknown token."""

import unicodedata
from functools import lru_cache
from typing import Literal

from tokenloupe.core.tokenizer import LoadedTokenizer


class Losses:
    """Tries each character once, and remembers which stage loses it. Use as `tokenizer.derived(Losses)`."""

    def __init__(self, tokenizer: LoadedTokenizer) -> None:
        self._tokenizer = tokenizer
        steps = tokenizer.stage_config("normalizer")
        self._normalizer = tokenizer.backend.normalizer if steps else None
        self._model_skips = tokenizer.algorithm.endswith("BPE") and tokenizer.unknown_id is None
        self.is_possible = bool(steps) or self._model_skips
        # A pattern can delete any character, in some surroundings only, so there the real alignment has to tell.
        self.depends_on_context = any(step["type"] == "Replace" and not step["content"] for step in steps)
        self.lost_in = lru_cache(maxsize=20_000)(self._lost_in)
        self.loses_accent = lru_cache(maxsize=20_000)(self._loses_accent)
        self.printable_ascii = [chr(code) for code in range(0x21, 0x7F) if self.lost_in(chr(code)) == "model"]

    def _lost_in(self, character: str) -> Literal["normalizer", "model"] | None:
        if self.normalize(f"0{character}0") == self.normalize("00"):
            return "normalizer"
        return "model" if self._model_skips and not self._can_spell(character) else None

    def _loses_accent(self, character: str) -> bool:
        def has_accent(text: str) -> bool:
            return any("\u0300" <= one <= "\u036f" for one in unicodedata.normalize("NFD", text))

        return has_accent(character) and not has_accent(self.normalize("a" + character))

    def normalize(self, text: str) -> str:
        return self._normalizer.normalize_str(text) if self._normalizer else text

    def _can_spell(self, character: str) -> bool:
        backend, symbols = self._tokenizer.backend, self.normalize(character)
        if backend.pre_tokenizer:
            symbols = "".join(word for word, _ in backend.pre_tokenizer.pre_tokenize_str(symbols))
        return all(backend.model.tokenize(symbol) for symbol in symbols)
