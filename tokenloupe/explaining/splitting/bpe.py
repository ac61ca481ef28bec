"""BPE: start from single symbols, and keep joining the neighbours whose merge was learnt earliest.

With the merges (l, o) and then (lo, w), "low" goes from l o w to lo w to low.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.tokenizers_internals import state
from tokenloupe.core.wording import quoted
from tokenloupe.explaining.splitting.steps import Step, UntraceableError, check_length, fallback_bytes

_MAX_CHARACTERS = 1_000


def bpe_steps(tokenizer: LoadedTokenizer, word: str) -> Iterator[Step]:
    """Yield the starting symbols, one step for each merge, and the result.

    >>> from tokenizers import Tokenizer, models
    >>> from tokenloupe import load
    >>> model = models.BPE({"l": 0, "o": 1, "w": 2, "lo": 3, "low": 4}, merges=[("l", "o"), ("lo", "w")])
    >>> for step in bpe_steps(load(Tokenizer(model)), "low"):
    ...     print(step.outcome, *step.pieces)
    start l o w
    merge lo w
    merge low
    chosen low
    """
    model = tokenizer.model
    if model.dropout:
        raise UntraceableError("This BPE model skips merges at random (dropout), so a word has no one split.")
    if model.ignore_merges and model.token_to_id(word) is not None:
        yield Step("hit", (word,), "The whole word is an entry, and this model then skips the merges.", focus=0)
        return
    check_length(word, _MAX_CHARACTERS)

    ranks = tokenizer.derived(_merge_ranks)
    pieces = _starting_symbols(model, word)
    unit = "byte" if tokenizer.is_byte_level else "character"
    yield Step("start", tuple(pieces), f"Start with one symbol for each {unit}.")
    while True:
        candidates = [(ranks[pair], index) for index, pair in enumerate(pairwise(pieces)) if pair in ranks]
        if not candidates:
            break
        rank, index = min(candidates)  # The lowest rank and, of equal pairs, the leftmost.
        left, right = pieces[index], pieces[index + 1]
        pieces[index : index + 2] = [left + right.removeprefix(model.continuing_subword_prefix or "")]
        note = f"Join {quoted(left)} and {quoted(right)}: rank {rank:,}, the lowest of the pairs here."
        yield Step("merge", tuple(pieces), note, focus=index, rank=rank)
    yield Step("chosen", tuple(pieces), "No merge applies to any two neighbours, so these are the tokens.")


def _merge_ranks(tokenizer: LoadedTokenizer) -> dict[tuple[str, str], int]:
    """Each merge's place in the order in which they were learnt."""
    merges = state(tokenizer.model)["merges"]
    return {(left, right): rank for rank, (left, right) in enumerate(merges)}


def _starting_symbols(model: Any, word: str) -> list[str]:
    """One symbol for each character. One that the vocabulary lacks becomes its bytes, the unknown token or nothing."""
    symbols: list[str] = []
    # The library holds an unknown back until the next known character, so fallback bytes can overtake it.
    has_unknown_waiting = False
    for index, symbol in enumerate(word):
        if index > 0:
            symbol = (model.continuing_subword_prefix or "") + symbol
        if index == len(word) - 1:
            symbol += model.end_of_word_suffix or ""

        if model.token_to_id(symbol) is not None:
            if has_unknown_waiting:
                symbols.append(model.unk_token)
            symbols.append(symbol)
            has_unknown_waiting = False
        elif model.byte_fallback and all(model.token_to_id(byte) is not None for byte in fallback_bytes(symbol)):
            symbols += fallback_bytes(symbol)
        elif model.unk_token:
            if has_unknown_waiting and not model.fuse_unk:
                symbols.append(model.unk_token)
            has_unknown_waiting = True
    if has_unknown_waiting:
        symbols.append(model.unk_token)
    return symbols
