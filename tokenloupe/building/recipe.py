"""The choices that make a vocabulary."""

from dataclasses import dataclass
from typing import Literal

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.wording import listing, quoted

Algorithm = Literal["word", "character", "wordpiece", "bpe", "unigram"]
Rule = Literal["words", "punctuation", "spaces"]

KINDS: dict[Algorithm, str] = {
    "word": "Word-level",
    "character": "Character-level",
    "wordpiece": "WordPiece",
    "bpe": "BPE",
    "unigram": "Unigram",
}
SUBWORD_KINDS = ("wordpiece", "bpe", "unigram")

PAD, UNK = "<pad>", "<unk>"
MIN_VOCABULARY = 3
MAX_VOCABULARY = 30_000


@dataclass(frozen=True)
class SplitRule:
    label: str
    pattern: str
    """What counts as a token. Everything else is thrown away."""


_WORD = r"\w+(?:['’]\w+)*"
SPLIT_RULES: dict[Rule, SplitRule] = {
    "words": SplitRule("Words, plus ! and ?", _WORD + "|[!?]"),
    "punctuation": SplitRule("Words and all punctuation", _WORD + r"|\S"),
    "spaces": SplitRule("At spaces only", r"\S+"),
}


@dataclass(frozen=True)
class Recipe:
    kind: Algorithm = "word"
    size: int | None = None
    """The entries to aim for, or None for all that the text yields. A subword vocabulary keeps every character."""
    lowercase: bool = True
    rule: Rule = "words"
    """How a word-level tokenizer splits."""

    def __post_init__(self) -> None:
        for name, value, choices in (("kind", self.kind, KINDS), ("rule", self.rule, SPLIT_RULES)):
            if value not in choices:
                raise TokenloupeError(
                    f"There is no {name} {quoted(value)}.", f"The choices are {listing(list(choices))}."
                )
        if self.size is not None and not MIN_VOCABULARY <= self.size <= MAX_VOCABULARY:
            raise TokenloupeError(
                f"A vocabulary cannot have {self.size:,} entries here.",
                f"Ask for {MIN_VOCABULARY} to {MAX_VOCABULARY:,}.",
            )
