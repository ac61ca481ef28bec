"""Training texts, and the held-out texts that a vocabulary is judged on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Self

from tokenloupe.core.errors import LimitError, TokenloupeError
from tokenloupe.core.inputs import check_text
from tokenloupe.core.limits import MAX_ROWS

MAX_CORPUS_CHARACTERS = 200_000
HOLD_OUT_EVERY = 5


@dataclass(frozen=True)
class Corpus:
    training: tuple[str, ...]
    held_out: tuple[str, ...]

    @classmethod
    def from_lines(cls, training: str, held_out: str) -> Self:
        """Each line that is not blank is one text."""
        for name, text in (("training", training), ("held-out", held_out)):
            check_size(text, f"The {name} texts are")
            check_text(text, f"the {name} text")
        corpus = cls(lines(training), lines(held_out))
        if not corpus.training:
            raise TokenloupeError("There is nothing to fit on.", "Type some training texts, or pick a sample.")
        if len(corpus.held_out) > MAX_ROWS:
            raise LimitError(
                f"There are {len(corpus.held_out):,} held-out texts, and the limit is {MAX_ROWS:,}.", "Use fewer."
            )
        return corpus

    @classmethod
    def holding_out(cls, texts: Sequence[str]) -> Self:
        """Every fifth text is held out."""
        training = (text for number, text in enumerate(texts, 1) if number % HOLD_OUT_EVERY)
        return cls(tuple(training), tuple(texts[HOLD_OUT_EVERY - 1 :: HOLD_OUT_EVERY]))

    def fitted_on(self, *, leak: bool) -> tuple[str, ...]:
        return self.training + self.held_out if leak else self.training


def lines(text: str) -> tuple[str, ...]:
    # str.splitlines would also break at form feeds and other characters that a text box shows within a line.
    return tuple(line for line in text.replace("\r\n", "\n").replace("\r", "\n").split("\n") if line.strip())


def check_size(text: str, subject: str) -> None:
    if len(text) > MAX_CORPUS_CHARACTERS:
        raise LimitError(
            f"{subject} too long: the limit is {MAX_CORPUS_CHARACTERS:,} characters.", "Use a part of the text."
        )


@cache
def samples() -> dict[str, Corpus]:
    messages = files("tokenloupe").joinpath("samples/messages.txt").read_text(encoding="utf-8")
    return {
        "Two sentences": Corpus(("Reset password now", "Password reset worked"), ("Reset account now!",)),
        "Word endings": Corpus(
            ("walk walked walking", "talk talked talking", "jump jumped", "play playing"), ("jumping played stalked",)
        ),
        "Support messages": Corpus.holding_out(lines(messages)),
    }
