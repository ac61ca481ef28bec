"""BPE: start from single symbols, and keep joining the neighbours whose merge was learnt earliest."""

import json
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import quoted
from tokenloupe.explaining.splitting.steps import Step, UntraceableError, check_length, fallback_bytes


def bpe_steps(tokenizer: LoadedTokenizer, word: str) -> Iterator[Step]:
    model = tokenizer.backend.model
    if model.dropout:
        raise UntraceableError("This BPE model skips merges at random (dropout), so a word has no one split.")
    if model.ignore_merges and model.token_to_id(word) is not None:
        yield Step("hit", (word,), "The whole word is an entry, and this model then skips the merges.", focus=0)
        return
    check_length(word, 1_000)
    ranks = tokenizer.derived(_merge_ranks)
    pieces = _symbols(model, word)
    unit = "byte" if tokenizer.is_byte_level else "character"
    yield Step("start", pieces, f"Start with one symbol for each {unit}.")
    while merges := [(ranks[pair], index) for index, pair in enumerate(pairwise(pieces)) if pair in ranks]:
        rank, index = min(merges)
        left, right = pieces[index : index + 2]
        pieces = (*pieces[:index], left + right[len(model.continuing_subword_prefix or "") :], *pieces[index + 2 :])
        note = f"Join {quoted(left)} and {quoted(right)}: rank {rank:,}, the lowest of the pairs here."
        yield Step("merge", pieces, note, focus=index, rank=rank)
    yield Step("chosen", pieces, "No merge applies to any two neighbours, so these are the tokens.")


def _merge_ranks(tokenizer: LoadedTokenizer) -> dict[tuple[str, str], int]:
    merges = json.loads(tokenizer.backend.model.__getstate__())["merges"]
    return {(left, right): rank for rank, (left, right) in enumerate(merges)}


def _symbols(model: Any, word: str) -> tuple[str, ...]:
    symbols: list[str] = []
    # The library holds an unknown back until the next known character, so fallback bytes can overtake it.
    pending: list[str] = []
    for index, character in enumerate(word):
        prefix = (model.continuing_subword_prefix or "") * (index > 0)
        symbol = prefix + character + (model.end_of_word_suffix or "") * (index == len(word) - 1)
        if model.token_to_id(symbol) is not None:
            symbols, pending = [*symbols, *pending, symbol], []
        elif model.byte_fallback and all(model.token_to_id(byte) is not None for byte in fallback_bytes(symbol)):
            symbols += fallback_bytes(symbol)
        elif model.unk_token:
            symbols, pending = symbols + pending * (not model.fuse_unk), [model.unk_token]
    return (*symbols, *pending)
