"""Special tokens that came from the text."""

import re
from collections.abc import Iterator
from itertools import pairwise

from tokenloupe.core.errors import Fix
from tokenloupe.core.rows import Segment, Span
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import listing, quoted
from tokenloupe.encoding.result import Encoded
from tokenloupe.encoding.texts import plain_ids
from tokenloupe.findings.finding import Finding
from tokenloupe.findings.places import place, row_token_place, some, tokens_among, where

_MOST_TRIED = 5


def typed_special_token(tokenizer: LoadedTokenizer, encoded: Encoded) -> Finding | None:
    found = [typed for segment in encoded.segments for typed in _typed_tokens(tokenizer, segment)]
    if not found:
        return None
    ids = list(dict.fromkeys(token_id for token_id, _, _ in found))
    names = [quoted(tokenizer.id_to_token(token_id)) for token_id in ids]
    places = some(place(segment, *span) for _, segment, span in found)
    # T5's model, for one, has </s> among its own pieces and finds it again.
    can_split = not encoded.settings.split_special_tokens and any(
        token_id not in plain_ids(tokenizer, tokenizer.id_to_token(token_id), split_special=True)
        for token_id in ids[:_MOST_TRIED]
    )
    advice = (
        "If the text comes from users, set split_special_tokens=True to read it as plain characters."
        if can_split
        else "It is in the model's own vocabulary, so split_special_tokens cannot stop this: remove it from the text."
    )
    return Finding(
        "typed-special-token",
        f"{listing(names)} in the text "
        + ("were read as special tokens." if names[1:] else "was read as a special token."),
        f"The model takes that for structure, not words, {where(encoded, places)}. {advice}",
        places,
        (Fix("Split special tokens", {"split_special_tokens": True}),) if can_split else (),
    )


def doubled_special_token(tokenizer: LoadedTokenizer, encoded: Encoded) -> Finding | None:
    edge_ids = tokenizer.derived(_edge_ids)
    if not any(tokens_among(encoded.segments, edge_ids)):
        return None
    names: dict[str, None] = {}
    places = []
    for row in encoded.rows:
        for left, right in pairwise(range(len(row))):
            is_twice = row.input_ids[left] == row.input_ids[right] and row.input_ids[left] in edge_ids
            is_one_typed = row.special_tokens_mask[left] != row.special_tokens_mask[right]
            if is_twice and is_one_typed and row.attention_mask[left] and row.attention_mask[right]:
                typed = right if row.special_tokens_mask[left] else left
                names[row.tokens[typed]] = None
                places.append(row_token_place(encoded, row, typed))
    if not names:
        return None
    shown = some(filter(None, places))
    return Finding(
        "doubled-special-token",
        f"{listing(list(names))} {'appears' if len(names) == 1 else 'appear'} twice in a row.",
        f"The text has one, {where(encoded, shown)}, and the tokenizer adds its own. "
        "Remove it from the text, or set add_special_tokens=False.",
        shown,
        (Fix("Do not add special tokens", {"add_special_tokens": False}),),
    )


def _typed_tokens(tokenizer: LoadedTokenizer, segment: Segment) -> Iterator[tuple[int, Segment, Span]]:
    """A special ID can also stand for other text: an unknown word, or in Wav2Vec2 a space."""
    if segment.spans is None:
        for token_id in sorted(tokenizer.special_ids.intersection(segment.input_ids)):
            written = re.finditer(re.escape(tokenizer.id_to_token(token_id)), segment.text)
            yield from ((token_id, segment, match.span()) for match in written)
        return
    for _, index in tokens_among([segment], tokenizer.special_ids):
        token_id, (start, end) = segment.input_ids[index], segment.spans[index]
        if token_id != tokenizer.unknown_id or segment.tokens[index] in segment.text[start:end]:
            yield token_id, segment, (start, end)


def _edge_ids(tokenizer: LoadedTokenizer) -> frozenset[int]:
    ids = (tokenizer.special_id(role) for role in ("bos", "eos", "cls", "sep"))
    return frozenset(one for one in ids if one is not None)
