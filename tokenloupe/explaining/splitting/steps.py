"""The steps by which a model splits one word, as data."""

from dataclasses import dataclass
from typing import Literal

Outcome = Literal["start", "hit", "miss", "merge", "candidate", "chosen", "unknown"]


@dataclass(frozen=True)
class Step:
    outcome: Outcome
    pieces: tuple[str, ...]
    """The word as it stands after this step. In the last step, these are the word's tokens."""
    note: str
    focus: int | None = None
    """The piece that this step tried or made."""
    rest: str = ""
    """The part of the word that WordPiece has not reached."""
    rank: int | None = None
    scores: tuple[float, ...] = ()
    """Unigram's log-probability for each piece."""


class UntraceableError(Exception):
    """This model, or this word, cannot be followed step by step. The message says why."""


def check_length(word: str, limit: int) -> None:
    if len(word) > limit:
        raise UntraceableError(f"This word has {len(word):,} characters; steps are shown for up to {limit:,}.")


def fallback_bytes(text: str) -> list[str]:
    """The entries that spell a text in bytes: "é" is <0xC3>, <0xA9>."""
    return [f"<0x{byte:02X}>" for byte in text.encode()]
