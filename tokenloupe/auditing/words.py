"""The text behind unknown tokens, and the words that break into the most pieces."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

import regex

from tokenloupe.auditing.arrays import Numbers
from tokenloupe.auditing.counting import Counts
from tokenloupe.core.tokenizer import LoadedTokenizer

MAX_LISTED = 50
_TALLY_BYTES = 48 * 1024 * 1024
_ENTRY_BYTES = 120
_LONGEST_WORD = 60
_LONGEST_PIECE_BYTES = 400
# The work left for the end is bounded, and small beside the audit of any data set that reaches the bounds.
_MAX_UNKNOWN_BYTES = 300_000
_MAX_PIECES_SEARCHED = 50_000
_MAX_WORDS_ENCODED = 10_000
# Scripts written without spaces have no words to rank.
_WORD = regex.compile(
    r"[[\p{L}\p{M}]--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]]+", regex.V1
)


@dataclass(frozen=True)
class UnknownWord:
    text: str
    count: int


@dataclass(frozen=True)
class FragmentedWord:
    text: str
    count: int
    tokens: tuple[str, ...]


@dataclass(frozen=True)
class Words:
    unknown: tuple[UnknownWord, ...]
    fragmented: tuple[FragmentedWord, ...]
    complete: bool
    """False if there were too many distinct words to look at all of them. Counts may then be low."""


class WordTally:
    """Counts of the stretches between spaces. Tallies merge, and forget their rarest entries to stay small."""

    def __init__(self) -> None:
        self.counts: Counter[bytes] = Counter()
        self.complete = True
        self._bytes = 0

    def worth_adding(self, pieces: Sequence[bytes], counts: Numbers) -> Iterator[tuple[bytes, int]]:
        """Once the tally has overflowed, a piece seen only once in a chunk would just be forgotten again."""
        is_wanted = counts >= (1 if self.complete else 2)
        return zip(compress(pieces, is_wanted.tolist()), counts[is_wanted].tolist(), strict=True)

    def add(self, entries: Iterable[tuple[bytes, int]]) -> None:
        counts = self.counts
        for piece, number in entries:
            if piece not in counts:
                self._bytes += len(piece) + _ENTRY_BYTES
            counts[piece] = counts.get(piece, 0) + number
        while self._bytes > _TALLY_BYTES:
            self.counts = Counter(dict(self.counts.most_common()[: len(self.counts) // 2]))
            self._bytes = sum(map(len, self.counts)) + _ENTRY_BYTES * len(self.counts)
            self.complete = False


def all_pieces(counts: Counts, tally: WordTally) -> list[tuple[bytes, int]]:
    entries = (tally.worth_adding(side.distinct, side.counts()) for side in counts.words)
    return [entry for side in entries for entry in side if len(entry[0]) <= _LONGEST_PIECE_BYTES]


def suspect_pieces(counts: Counts, tally: WordTally) -> list[tuple[bytes, int]]:
    """The pieces that occur only in rows with an unknown token, as a piece that makes one must."""
    suspects: list[tuple[bytes, int]] = []
    for side in counts.words if counts.unknowns.any() else ():
        everywhere = side.counts()
        suspects += tally.worth_adding(side.distinct, everywhere * (side.counts(counts.unknowns > 0) == everywhere))
    return suspects


def rank_words(tokenizer: LoadedTokenizer, pieces: WordTally, suspects: WordTally) -> Words:
    unknown, saw_all_suspects = _unknown_words(tokenizer, suspects.counts)
    fragmented, saw_all_words = _fragmented_words(tokenizer, pieces.counts)
    return Words(unknown, fragmented, saw_all_suspects and saw_all_words and pieces.complete and suspects.complete)


def _unknown_words(tokenizer: LoadedTokenizer, suspects: Counter[bytes]) -> tuple[tuple[UnknownWord, ...], bool]:
    chosen: dict[str, int] = {}
    size = 0
    # Among equally rare pieces, those beyond ASCII are far likelier to be the unknown ones.
    for piece in sorted(suspects, key=lambda piece: (-suspects[piece], piece.isascii())):
        if size > _MAX_UNKNOWN_BYTES:
            break
        chosen[piece.decode()] = suspects[piece]
        size += len(piece)
    found: Counter[str] = Counter()
    for piece_text, source in _unknown_sources(tokenizer, list(chosen)):
        found[source.strip()[:200]] += chosen[piece_text]
    ranked = sorted(found.items(), key=lambda entry: (-entry[1], entry[0]))[:MAX_LISTED]
    return tuple(UnknownWord(*entry) for entry in ranked), len(chosen) == len(suspects)


def _unknown_sources(tokenizer: LoadedTokenizer, texts: Sequence[str]) -> Iterator[tuple[str, str]]:
    """For each unknown token, its text and the part of it that the token stands for."""
    if not tokenizer.has_backend:
        for text, ids in zip(texts, _encode(tokenizer, texts), strict=True):
            yield from [(text, text)] * ids.count(tokenizer.unknown_id)  # type: ignore[arg-type]
        return
    encodings = tokenizer.private_backend().encode_batch(texts, add_special_tokens=False)
    for text, encoding in zip(texts, encodings, strict=True):
        for token_id, (start, end) in zip(encoding.ids, encoding.offsets, strict=True):
            if token_id == tokenizer.unknown_id:
                yield text, text[start:end]


def _fragmented_words(tokenizer: LoadedTokenizer, pieces: Counter[bytes]) -> tuple[tuple[FragmentedWord, ...], bool]:
    words: Counter[str] = Counter()
    for piece, number in pieces.most_common()[:_MAX_PIECES_SEARCHED]:
        for word in _WORD.findall(piece.decode()):
            if len(word) <= _LONGEST_WORD:
                words[word] += number
    longest = heapq.nlargest(_MAX_WORDS_ENCODED, words, key=lambda word: len(word.encode()))
    # Inside a sentence a word follows a space, which a byte-level tokenizer makes part of its first token.
    space = " " if tokenizer.is_byte_level else ""
    split = zip(longest, _encode(tokenizer, [space + word for word in longest]), strict=True)
    ranked = sorted(split, key=lambda entry: (-len(entry[1]), -words[entry[0]], entry[0]))[:MAX_LISTED]
    fragmented = tuple(
        FragmentedWord(word, words[word], tuple(map(tokenizer.id_to_token, ids)))
        for word, ids in ranked
        if len(ids) > 1
    )
    return fragmented, len(pieces) <= _MAX_PIECES_SEARCHED and len(longest) == len(words)


def _encode(tokenizer: LoadedTokenizer, texts: Sequence[str]) -> list[list[int]]:
    if tokenizer.has_backend:
        return [one.ids for one in tokenizer.private_backend().encode_batch_fast(texts, add_special_tokens=False)]
    pretrained = tokenizer.private_pretrained()
    return [pretrained(text, add_special_tokens=False, verbose=False)["input_ids"] for text in texts]
