"""The text behind unknown tokens, and the words that break into the most pieces."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tokenloupe.auditing.counting.bulk_encoder import ask_transformers
from tokenloupe.auditing.counting.word_tally import WordTally
from tokenloupe.core.tokenizer import LoadedTokenizer

MAX_LISTED = 50
# The work left for the end is bounded, and small beside the audit of any data set that reaches the bound.
_MAX_UNKNOWN_BYTES = 300_000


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
    """False if there were too many distinct words to look at all of them. Some may then be missing."""


def rank_words(tokenizer: LoadedTokenizer, long_words: WordTally, suspects: WordTally) -> Words:
    unknown, saw_all_suspects = _unknown_words(tokenizer, suspects.counts)
    fragmented = _fragmented_words(tokenizer, {word.decode(): count for word, count in long_words.counts.items()})
    return Words(unknown, fragmented, saw_all_suspects and long_words.complete and suspects.complete)


def _unknown_words(tokenizer: LoadedTokenizer, suspects: dict[bytes, int]) -> tuple[tuple[UnknownWord, ...], bool]:
    chosen: dict[str, int] = {}
    size = 0
    # Among equally rare pieces, those beyond ASCII are far likelier to be the unknown ones.
    for piece in sorted(suspects, key=lambda piece: (-suspects[piece], piece.isascii(), piece)):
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


def _fragmented_words(tokenizer: LoadedTokenizer, words: dict[str, int]) -> tuple[FragmentedWord, ...]:
    # Inside a sentence a word follows a space, which a byte-level tokenizer makes part of its first token.
    space = " " if tokenizer.is_byte_level else ""
    split = zip(words, _encode(tokenizer, [space + word for word in words]), strict=True)
    ranked = sorted(split, key=lambda entry: (-len(entry[1]), -words[entry[0]], entry[0]))[:MAX_LISTED]
    return tuple(
        FragmentedWord(word, words[word], tuple(map(tokenizer.id_to_token, ids)))
        for word, ids in ranked
        if len(ids) > 1
    )


def _encode(tokenizer: LoadedTokenizer, texts: Sequence[str]) -> list[list[int]]:
    if tokenizer.has_backend:
        return [one.ids for one in tokenizer.private_backend().encode_batch_fast(texts, add_special_tokens=False)]
    return ask_transformers(tokenizer, [texts], add_special_tokens=False)
