"""Special tokens that came from the text."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING

from tokenloupe.encoding.result import Encoded, Segment
from tokenloupe.errors import Fix
from tokenloupe.explaining.findings.finding import Finding
from tokenloupe.explaining.findings.places import place, some, token_places, tokens_among, where
from tokenloupe.wording import listing, quoted

if TYPE_CHECKING:
    from tokenloupe.tokenizer import Tokenizer


def typed_special_token(tokenizer: Tokenizer, encoded: Encoded) -> Finding | None:
    def is_typed(segment: Segment, index: int) -> bool:
        source = segment.text[slice(*segment.spans[index])] if segment.spans else segment.text
        return segment.input_ids[index] != tokenizer.unknown_id or segment.tokens[index] in source

    found = [token for token in tokens_among(encoded, tokenizer.special_ids) if is_typed(*token)]
    if not found:
        return None
    names = [quoted(token) for token in dict.fromkeys(segment.tokens[index] for segment, index in found)]
    places = token_places(found)
    is_split = encoded.settings.split_special_tokens
    advice = (
        "It is in the model's own vocabulary, so split_special_tokens cannot stop this: remove it from the text."
        if is_split
        else "If the text comes from users, set split_special_tokens=True to read it as plain characters."
    )
    return Finding(
        "typed-special-token",
        f"{listing(names)} in the text "
        + ("were read as special tokens." if names[1:] else "was read as a special token."),
        f"The model takes that for structure, not words, {where(encoded, places)}. {advice}",
        places,
        () if is_split else (Fix("Split special tokens", {"split_special_tokens": True}),),
    )


def doubled_special_token(tokenizer: Tokenizer, encoded: Encoded) -> Finding | None:
    edge_ids = tokenizer.derived(_edge_ids)
    if not any(tokens_among(encoded, edge_ids)):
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
                if row.sequence_ids and row.offset_mapping and row.word_ids:
                    segment = encoded.segment(row.sample, row.sequence_ids[typed] or 0)
                    places.append(place(segment, *segment.locate(row.offset_mapping[typed], row.word_ids[typed])))
    if not names:
        return None
    return Finding(
        "doubled-special-token",
        f"{listing(list(names))} {'appears' if len(names) == 1 else 'appear'} twice in a row.",
        f"The text has one, {where(encoded, places)}, and the tokenizer adds its own. "
        "Remove it from the text, or set add_special_tokens=False.",
        some(places),
        (Fix("Do not add special tokens", {"add_special_tokens": False}),),
    )


def _edge_ids(tokenizer: Tokenizer) -> frozenset[int]:
    ids = (getattr(tokenizer.reference, f"{role}_token_id") for role in ("bos", "eos", "cls", "sep"))
    return frozenset(one for one in ids if one is not None)
