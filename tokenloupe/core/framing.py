"""Stand in for the "framing" tokens that OpenAI puts around a chat's messages.

OpenAI has published how many there are, but not their IDs.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial

import tokenizers

from tokenloupe.core import transformers_internals as internals
from tokenloupe.core.backends import BackendParts
from tokenloupe.core.tokenizer import LoadedTokenizer

FRAMING_TOKEN = "⟨framing⟩"


class _UnpublishedId(int):
    """An ID that prints as a question mark, so that no sentence or figure can show a made-up number."""

    def __repr__(self) -> str:
        return "?"


FRAMING_ID: int = _UnpublishedId(-1)
"""What a row holds in the place of a framing token's ID."""


def published_ids(ids: Iterable[int]) -> list[int | None]:
    """Copy IDs for a table or for JSON, with None in the place of each framing token.

    >>> published_ids([FRAMING_ID, 1428])
    [None, 1428]
    """
    return [None if one == FRAMING_ID else one for one in ids]


class FramedTokenizer(LoadedTokenizer):
    """One of OpenAI's encodings, with the framing token as its only added token.

    The text between two framing tokens is then tokenized by itself, and a typed <|endoftext|> counts as plain text.
    """

    @cached_property
    def stand_in_id(self) -> int:
        """The free ID that the Rust tokenizer gave the framing token. Results show `FRAMING_ID` instead."""
        [number] = self.added_tokens
        return number

    def with_framing_ids(self, ids: Iterable[int]) -> list[int]:
        stand_in = self.stand_in_id
        return [FRAMING_ID if one == stand_in else one for one in ids]

    def decode(self, ids: Sequence[int], *, skip_special_tokens: bool = False) -> str:
        own = [self.stand_in_id if one == FRAMING_ID else one for one in ids]
        return super().decode(own, skip_special_tokens=skip_special_tokens)

    def has_id(self, number: int) -> bool:
        return number == FRAMING_ID or super().has_id(number)

    @cached_property
    def special_ids(self) -> frozenset[int]:
        return frozenset([FRAMING_ID])

    @cached_property
    def id_to_token(self) -> Callable[[int], str]:
        return cache(partial(_entry, self.backend))


def framed(tokenizer: LoadedTokenizer) -> FramedTokenizer:
    """Make a copy of a tokenizer that knows the framing token. Call it as `tokenizer.derived(framed)`."""
    token = tokenizers.AddedToken(FRAMING_TOKEN, special=True, normalized=False)
    backend = replace(BackendParts.of(tokenizer.backend), added_tokens=[token]).assemble(split_special_tokens=False)
    pretrained = internals.copy_with_backend(tokenizer.pretrained, backend)
    return FramedTokenizer(tokenizer.name, pretrained, tokenizer.origin, tokenizer.facts)


def _entry(backend: tokenizers.Tokenizer, number: int) -> str:
    return FRAMING_TOKEN if number == FRAMING_ID else backend.id_to_token(number) or f"<ID:{number}>"
