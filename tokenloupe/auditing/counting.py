"""Three ways to get the token IDs of many rows, fastest first. All must agree with transformers."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal

import numpy as np
from xxhash import xxh3_64_intdigest

from tokenloupe.auditing.arrays import Numbers, contents, join, slices
from tokenloupe.auditing.shortcut import Pieces, cut_at_spaces, keep_whole
from tokenloupe.core.cutting import cutting_is_exact
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.panics import explain_failure
from tokenloupe.core.tokenizer import LoadedTokenizer

Method = Literal["words", "texts", "transformers"]
"""Encode each distinct word once; encode each distinct text once; or call transformers on every row."""

_ID_BYTES = 4
_BATCH = 1000
_CACHE_BYTES = 64 * 1024 * 1024
_CACHE_ENTRY_BYTES = 150
# Starting on another word costs the library about as much as encoding this many bytes.
_BYTES_PER_CALL = 12
_CHECKED_CHARACTERS = 1000


class MismatchError(TokenloupeError):
    """A method gave other tokens than transformers."""


@dataclass(frozen=True)
class Counts:
    """One entry for each row, but for `words`, which has one for each text column."""

    lengths: Numbers
    unknowns: Numbers
    text_hashes: Numbers
    id_hashes: Numbers
    words: Sequence[Pieces]


def methods_for(tokenizer: LoadedTokenizer) -> list[Method]:
    if not tokenizer.has_backend:
        return ["transformers"]
    return ["words", "texts", "transformers"] if cutting_is_exact(tokenizer) else ["texts", "transformers"]


def explained_failure(tokenizer: LoadedTokenizer) -> AbstractContextManager[None]:
    advice = "Check the tokenizer's files, above all its unknown token and its patterns."
    return explain_failure(lambda cause: f"{tokenizer.name} failed on a text in this data set: {cause}. {advice}")


class TokenCounter:
    """Safe to share between threads."""

    def __init__(self, tokenizer: LoadedTokenizer, method: Method) -> None:
        self.tokenizer, self.method = tokenizer, method
        self.backend: Any = None if method == "transformers" else tokenizer.private_backend()
        self._cache: dict[bytes, bytes] = {}
        self._cached_bytes = 0

    def count(self, columns: Sequence[Sequence[str]]) -> Counts:
        encoded = [list(map(str.encode, column)) for column in columns]
        words = list(map(cut_at_spaces, encoded))
        sides: Sequence[tuple[bytes | memoryview, Numbers]]
        if self.method == "transformers":
            sides, special = [join(list(map(_packed, self._ask_transformers(columns))))], 0
        else:
            sides = [self._ids(*column) for column in zip(encoded, words, strict=True)]
            special = self.backend.num_special_tokens_to_add(len(columns) == 2)
        return Counts(
            lengths=np.array([np.diff(ends) // _ID_BYTES for _, ends in sides]).sum(0, np.int32) + special,
            unknowns=np.array([self._unknowns(*side) for side in sides]).sum(0, np.int32),
            text_hashes=_hashes(encoded),
            id_hashes=_hashes([_rows(*side) for side in sides]),
            words=words,
        )

    def cross_check(self, columns: Sequence[Sequence[str]], rows: int) -> None:
        """Compare a spread of the rows with transformers, half of them chosen for their unusual characters."""
        if self.method == "transformers":
            return
        usual = range(0, len(columns[0]), max(1, len(columns[0]) * 2 // rows))
        unusual = [row for row, text in enumerate(columns[0][:2000]) if not text.isascii() or not text.isprintable()]
        chosen = sorted({*usual, *unusual[:: max(1, len(unusual) * 2 // rows)]})
        sample = [[column[row][:_CHECKED_CHARACTERS] for row in chosen] for column in columns]
        lengths = np.full(len(chosen), self.backend.num_special_tokens_to_add(len(columns) == 2))
        for column in sample:
            texts = list(map(str.encode, column))
            ids, ends = self._ids(texts, cut_at_spaces(texts), always_cut=True)
            right_ids, right_ends = join(list(map(_packed, self._ask_transformers([column], add_special_tokens=False))))
            if ids != right_ids or not np.array_equal(ends, right_ends):
                raise MismatchError(self.method)
            lengths += np.diff(ends) // _ID_BYTES
        if lengths.tolist() != list(map(len, self._ask_transformers(sample))):
            raise MismatchError(self.method)

    def _ids(self, texts: Sequence[bytes], words: Pieces, *, always_cut: bool = False) -> tuple[memoryview, Numbers]:
        """The texts' IDs end to end as bytes, without special tokens, and the offsets between texts."""
        if self.method == "words":
            cache = self._cache
            new = [word for word in words.distinct if word not in cache]
            cost = sum(map(len, new)) + _BYTES_PER_CALL * len(new)
            if always_cut or cost < sum(map(len, texts)) + _BYTES_PER_CALL * len(texts):
                ids = self._encode(new)
                cache.update(zip(new, ids, strict=True))
                self._cached_bytes += sum(map(len, new)) + sum(map(len, ids)) + _CACHE_ENTRY_BYTES * len(new)
                if self._cached_bytes > _CACHE_BYTES:
                    # Replaced and not cleared, because other threads still read the old one.
                    self._cache, self._cached_bytes = {}, 0
                return _assemble(words, list(map(cache.__getitem__, words.distinct)))
        whole = keep_whole(texts)
        return _assemble(whole, self._encode(whole.distinct))

    def _encode(self, texts: Sequence[bytes]) -> list[bytes]:
        batches = (list(map(bytes.decode, texts[start : start + _BATCH])) for start in range(0, len(texts), _BATCH))
        encode = self.backend.encode_batch_fast
        return [_packed(encoding.ids) for batch in batches for encoding in encode(batch, add_special_tokens=False)]

    def _ask_transformers(self, columns: Sequence[Sequence[str]], **settings: bool) -> list[list[int]]:
        pretrained = self.tokenizer.private_pretrained()
        batches = (
            [list(one[start : start + _BATCH]) for one in columns] for start in range(0, len(columns[0]), _BATCH)
        )
        settings |= {"return_attention_mask": False, "return_token_type_ids": False, "verbose": False}
        return [ids for batch in batches for ids in pretrained(*batch, **settings)["input_ids"]]

    def _unknowns(self, ids: bytes | memoryview, ends: Numbers) -> Numbers:
        if self.tokenizer.unknown_id is None:
            return np.zeros(len(ends) - 1, np.int32)
        places = np.flatnonzero(np.frombuffer(ids, np.uint32) == self.tokenizer.unknown_id)
        return np.diff(np.searchsorted(places, ends // _ID_BYTES))


def _packed(ids: Sequence[int]) -> bytes:
    return array("I", ids).tobytes()


def _assemble(pieces: Pieces, ids: Sequence[bytes]) -> tuple[memoryview, Numbers]:
    data, ends = contents(slices(*join(ids)).take(pieces.order))
    return data[: ends[-1]], ends[pieces.starts]


def _rows(ids: bytes | memoryview, ends: Numbers) -> Iterator[bytes | memoryview]:
    return (ids[start:end] for start, end in pairwise(ends.tolist()))


def _hashes(columns: Sequence[Iterable[bytes | memoryview]]) -> Numbers:
    """64 bits for each row. The first text's hash seeds the second's."""
    hashes = map(xxh3_64_intdigest, columns[0])
    return np.fromiter(map(xxh3_64_intdigest, columns[1], hashes) if len(columns) == 2 else hashes, np.uint64)
