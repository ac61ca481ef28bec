"""One text under one tokenizer: the counts for the whole text, and the tokens of one passage of it."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import regex

from tokenloupe.core.pieces import Piece, piece_of
from tokenloupe.core.rows import Span
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.encoding import encode
from tokenloupe.encoding.result import Encoded
from tokenloupe.explaining.difference.texts import kinds_of_loss

PASSAGE_CHARACTERS = 1_500
_LAST_WORD_END = regex.compile(r"(?r)(?<=\S)\s")


@dataclass(frozen=True)
class Token:
    id: int
    piece: Piece
    is_unknown: bool
    is_special: bool
    span: Span = (0, 0)


@dataclass(frozen=True)
class Loss:
    """What decoding the IDs fails to give back."""

    is_exact: bool
    lost: int = 0
    """Characters of the text that the decoded text lacks."""
    changes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Split:
    count: int
    """Without the special tokens that the tokenizer inserts."""
    inserted: int
    per_word: float | None
    unknowns: int
    loss: Loss
    passage: tuple[Token, ...] | None
    """None for a tokenizer that gives no offsets."""
    result: Encoded


def passages(text: str) -> list[Span]:
    """Parts short enough to draw, cut after a word where there is one."""
    found, start = [], 0
    while len(text) - start > PASSAGE_CHARACTERS:
        latest = start + PASSAGE_CHARACTERS
        word_end = _LAST_WORD_END.search(text, start + PASSAGE_CHARACTERS // 2, latest)
        found.append((start, start := word_end.start() if word_end else latest))
    return [*found, (start, len(text))]


def split(tokenizer: LoadedTokenizer, text: str, passage: Span) -> Split:
    result = encode(tokenizer, text)
    # A default prompt is no part of the text, so it counts among the inserted tokens.
    [segment] = (
        encode(tokenizer, text, add_special_tokens=False) if tokenizer.facts.default_prompt else result
    ).segments
    ids, spans, words = segment.input_ids, segment.spans, len(text.split())
    tokens = None
    if spans is not None:
        # A token belongs to the passage in which it ends.
        first, last = (bisect_right(spans, edge, key=lambda span: span[1]) if edge else 0 for edge in passage)
        tokens = tuple(read_token(tokenizer, ids[index], spans[index]) for index in range(first, last))
    return Split(
        count=len(ids),
        inserted=len(result.rows[0]) - len(ids),
        per_word=len(ids) / words if words else None,
        unknowns=ids.count(tokenizer.unknown_id),
        loss=_round_trip(tokenizer, text, ids),
        passage=tokens,
        result=result,
    )


def read_token(tokenizer: LoadedTokenizer, token_id: int, span: Span = (0, 0)) -> Token:
    piece = piece_of(tokenizer, token_id)
    return Token(token_id, piece, token_id == tokenizer.unknown_id, token_id in tokenizer.special_ids, span)


def _round_trip(tokenizer: LoadedTokenizer, text: str, ids: Sequence[int]) -> Loss:
    decoded = tokenizer.decode(ids)
    if decoded == text:
        return Loss(is_exact=True)
    if tokenizer.unknown_id in ids:  # The letters of "[UNK]" give nothing back.
        decoded = tokenizer.decode([number for number in ids if number != tokenizer.unknown_id])
    before, after = Counter(text), Counter(decoded)
    lost, gained = before - after, after - before
    return Loss(False, lost.total(), tuple(kinds_of_loss(lost.keys(), gained.keys())))
