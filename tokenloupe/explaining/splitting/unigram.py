"""Unigram: of all the ways to spell the word, take the one whose pieces are most probable together."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.explaining.splitting.steps import Step, check_length, fallback_bytes

MOST_CANDIDATES = 8
_UNKNOWN_PENALTY = 10.0

_Scored = tuple[str, float]
_Path = tuple[float, tuple[_Scored, ...]]


@dataclass(frozen=True)
class _Vocabulary:
    scores: dict[str, float]
    longest: int
    unknown: str
    unknown_score: float
    has_byte_fallback: bool


def unigram_steps(tokenizer: LoadedTokenizer, word: str) -> Iterator[Step]:
    """The best candidates, from the least probable of them to the winner."""
    check_length(word, 1_000)
    vocabulary = tokenizer.derived(_read_vocabulary)
    paths = _best_paths(vocabulary, word)
    for place, (total, path) in reversed(list(enumerate(paths))):
        pieces, scores = zip(*_spell_unknowns(vocabulary, path), strict=True)
        if place:
            note = f"Candidate {place + 1} scores {total:.2f}, which is {paths[0][0] - total:.2f} below the best."
        else:
            note = f"The best split scores {total:.2f}, the sum of its pieces' log-probabilities."
        yield Step("candidate" if place else "chosen", pieces, note, rank=place, scores=scores)


def _read_vocabulary(tokenizer: LoadedTokenizer) -> _Vocabulary:
    state = json.loads(tokenizer.backend.model.__getstate__())
    scores = dict(state["vocab"])
    unknown = "" if state["unk_id"] is None else state["vocab"][state["unk_id"]][0]
    lowest = min(score for _, score in state["vocab"])
    return _Vocabulary(scores, max(map(len, scores)), unknown, lowest - _UNKNOWN_PENALTY, state["byte_fallback"])


def _best_paths(vocabulary: _Vocabulary, word: str) -> list[_Path]:
    best: list[list[_Path]] = [[(0.0, ())]]
    for end in range(1, len(word) + 1):
        paths: list[_Path] = []
        for start in range(max(0, end - vocabulary.longest), end):
            piece = word[start:end]
            score = vocabulary.scores.get(piece, vocabulary.unknown_score if len(piece) == 1 else None)
            if score is not None:
                paths += [(total + score, (*path, (piece, score))) for total, path in best[start]]
        # The sort is stable, so a tie goes to the longer last piece, as it does in the library.
        best.append(sorted(paths, key=lambda path: -path[0])[:MOST_CANDIDATES])
    return best[-1]


def _spell_unknowns(vocabulary: _Vocabulary, path: tuple[_Scored, ...]) -> Iterator[_Scored]:
    def is_known(scored: _Scored) -> bool:
        return scored[0] in vocabulary.scores and scored[0] != vocabulary.unknown

    for known, group in groupby(path, is_known):
        run = list(group)
        text, score = "".join(piece for piece, _ in run), sum(score for _, score in run)
        if known:
            yield from run
        elif text in vocabulary.scores:
            yield text, score
        elif vocabulary.has_byte_fallback and all(byte in vocabulary.scores for byte in fallback_bytes(text)):
            yield from ((byte, score / len(text.encode())) for byte in fallback_bytes(text))
        else:
            yield vocabulary.unknown, score
