"""Unigram: of all the ways to spell the word, take the one whose pieces are most probable together.

Each piece has a log-probability, and a split scores their sum. If "un" scores -5 and "do" -6, un + do scores -11,
and beats "undo" as one piece at -12.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.tokenizers_internals import state
from tokenloupe.explaining.splitting.steps import Step, check_length, fallback_bytes

MAX_CANDIDATES = 8
_MAX_CHARACTERS = 1_000
_UNKNOWN_PENALTY = 10.0


class _Piece(NamedTuple):
    text: str
    score: float


class _Split(NamedTuple):
    score: float
    pieces: tuple[_Piece, ...]


@dataclass(frozen=True)
class _Vocabulary:
    scores: dict[str, float]
    longest_entry: int
    unknown_token: str
    unknown_score: float
    has_byte_fallback: bool


def unigram_steps(tokenizer: LoadedTokenizer, word: str) -> Iterator[Step]:
    """Yield the best few splits, from the least probable of them to the winner.

    >>> from tokenizers import Tokenizer, models
    >>> from tokenloupe import load
    >>> model = models.Unigram([("<unk>", 0.0), ("un", -5.0), ("do", -6.0), ("undo", -12.0)], unk_id=0)
    >>> *_, second, best = unigram_steps(load(Tokenizer(model)), "undo")
    >>> best.pieces, sum(best.scores)
    (('un', 'do'), -11.0)
    >>> second.pieces, sum(second.scores)
    (('undo',), -12.0)
    """
    check_length(word, _MAX_CHARACTERS)
    vocabulary = tokenizer.derived(_read_vocabulary)
    splits = _best_splits(vocabulary, word)
    for rank in reversed(range(len(splits))):
        score, pieces = splits[rank].score, list(_with_unknowns_spelt(vocabulary, splits[rank].pieces))
        texts, scores = tuple(piece.text for piece in pieces), tuple(piece.score for piece in pieces)
        if rank > 0:
            note = f"Candidate {rank + 1} scores {score:.2f}, which is {splits[0].score - score:.2f} below the best."
            yield Step("candidate", texts, note, rank=rank, scores=scores)
        else:
            note = f"The best split scores {score:.2f}, the sum of its pieces' log-probabilities."
            yield Step("chosen", texts, note, rank=rank, scores=scores)


def _best_splits(vocabulary: _Vocabulary, word: str) -> list[_Split]:
    """The Viterbi algorithm, keeping several splits at each step: `best[end]` holds the best of `word[:end]`."""
    best = [[_Split(0.0, ())]]
    for end in range(1, len(word) + 1):
        splits = []
        for start in range(max(0, end - vocabulary.longest_entry), end):
            text = word[start:end]
            if text in vocabulary.scores:
                piece = _Piece(text, vocabulary.scores[text])
            elif len(text) == 1:
                piece = _Piece(text, vocabulary.unknown_score)
            else:
                continue
            splits += [_Split(before.score + piece.score, (*before.pieces, piece)) for before in best[start]]
        # The sort is stable, so a tie goes to the longer last piece, as it does in the library.
        splits.sort(key=lambda split: -split.score)
        best.append(splits[:MAX_CANDIDATES])
    return best[-1]


def _with_unknowns_spelt(vocabulary: _Vocabulary, pieces: tuple[_Piece, ...]) -> Iterator[_Piece]:
    """A run of characters that the vocabulary lacks becomes its bytes, or one unknown token."""

    def is_known(piece: _Piece) -> bool:
        return piece.text in vocabulary.scores and piece.text != vocabulary.unknown_token

    for known, group in groupby(pieces, is_known):
        run = list(group)
        text, score = "".join(piece.text for piece in run), sum(piece.score for piece in run)
        in_bytes = fallback_bytes(text)
        if known:
            yield from run
        elif text in vocabulary.scores:
            yield _Piece(text, score)
        elif vocabulary.has_byte_fallback and all(byte in vocabulary.scores for byte in in_bytes):
            yield from (_Piece(byte, score / len(in_bytes)) for byte in in_bytes)
        else:
            yield _Piece(vocabulary.unknown_token, score)


def _read_vocabulary(tokenizer: LoadedTokenizer) -> _Vocabulary:
    model = state(tokenizer.model)
    scores = dict(model["vocab"])
    return _Vocabulary(
        scores,
        longest_entry=max(map(len, scores)),
        unknown_token="" if model["unk_id"] is None else model["vocab"][model["unk_id"]][0],
        unknown_score=min(score for _, score in model["vocab"]) - _UNKNOWN_PENALTY,
        has_byte_fallback=model["byte_fallback"],
    )
