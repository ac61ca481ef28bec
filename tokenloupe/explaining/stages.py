"""Read the text as it stands between the real tokenizer's stages.

The library shows no intermediate results, but a Unigram model with an empty vocabulary hands back whatever it is
given as one token, with its offsets. Put behind the real added tokens, normalizer and pre-tokenizer, it is a probe.
"""

from typing import Any, NamedTuple

import tokenizers

from tokenloupe.core.inputs import Source
from tokenloupe.core.rows import Span
from tokenloupe.core.tokenizer import LoadedTokenizer

_EACH_CHARACTER = tokenizers.pre_tokenizers.Split(tokenizers.Regex(r"[\s\S]"), "isolated")
_PROBE_ID = 0


class Chunk(NamedTuple):
    text: str
    """As the next stage gets it."""
    span: Span
    word_id: int
    is_added_token: bool


def split_added_tokens(tokenizer: LoadedTokenizer, source: Source, split_special: bool | None = None) -> list[Chunk]:
    """Added tokens, and the normalized text between them."""
    return _probe(tokenizer, source, None, split_special)


def pre_tokenize(tokenizer: LoadedTokenizer, source: Source, split_special: bool | None = None) -> list[Chunk]:
    """The words that the model gets, one at a time."""
    return _probe(tokenizer, source, tokenizer.backend.pre_tokenizer, split_special)


def normalize_characters(tokenizer: LoadedTokenizer, text: str, split_special: bool | None = None) -> list[str]:
    """What the normalizer makes of each character of a text: for "É\\u200b" under BERT, ["e", ""]."""
    results, reached = [""] * len(text), 0
    for chunk in _probe(tokenizer, text, _EACH_CHARACTER, split_special):
        start, end = chunk.span
        if chunk.is_added_token:
            results[start:end] = text[start:end]
        else:
            reached = min(max(reached, start), len(text) - 1)
            results[reached] += chunk.text
    return results


def _probe(tokenizer: LoadedTokenizer, source: Source, pre_tokenizer: Any, split_special: bool | None) -> list[Chunk]:
    probe = tokenizer.private_backend(
        split_special_tokens=split_special, model=tokenizers.models.Unigram([("\U0010ffff" * 9, 0.0)], _PROBE_ID)
    )
    probe.pre_tokenizer, probe.post_processor = pre_tokenizer, None
    [found] = probe.encode_batch([source], is_pretokenized=not isinstance(source, str), add_special_tokens=False)
    return list(map(Chunk, found.tokens, found.offsets, found.word_ids, (one != _PROBE_ID for one in found.ids)))
