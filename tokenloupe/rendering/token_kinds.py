"""What each token is, which decides how it is drawn."""

from collections.abc import Sequence
from typing import Literal

from tokenloupe.core.rows import Dropped, Row, Span
from tokenloupe.encoding.result import Encoded

TokenKind = Literal["text", "special", "typed", "unknown", "marker", "padding"]
"""`special` was inserted by a template, `typed` is a special token read from the text, and `marker` is a lone
word-start mark that the tokenizer put in."""


def sequence_ids(source: Row | Dropped, part: slice) -> Sequence[int | None]:
    """The text that each token belongs to."""
    if isinstance(source, Row) and source.sequence_ids:
        return source.sequence_ids[part]
    return [source.sequence_id if isinstance(source, Dropped) else None] * len(range(len(source.input_ids))[part])


def text_spans(result: Encoded, row: Row, source: Row | Dropped, part: slice) -> list[Span | None]:
    """Each token's place in its `Segment.text`. None for an inserted token, and where there are no offsets."""
    owners = sequence_ids(source, part)
    if source.offset_mapping is None or source.word_ids is None:
        return [None] * len(owners)
    if not result.settings.is_split_into_words:
        return [
            None if owner is None else span for owner, span in zip(owners, source.offset_mapping[part], strict=True)
        ]
    tokens = zip(owners, source.offset_mapping[part], source.word_ids[part], strict=True)
    return [
        None if owner is None else result.segment(row.sample, owner).locate(span, word) for owner, span, word in tokens
    ]


def token_kinds(
    result: Encoded, row: Row, source: Row | Dropped, part: slice, spans: list[Span | None]
) -> list[TokenKind]:
    tokenizer, ids = result.tokenizer, source.input_ids[part]
    by_id: dict[int | None, TokenKind] = dict.fromkeys(tokenizer.special_ids.intersection(ids), "typed")
    by_id[tokenizer.unknown_id] = "unknown"
    if result.kind == "ids":
        by_id |= {token_id: "unknown" for token_id in set(ids) if not tokenizer.has_id(token_id)}
    kinds: list[TokenKind] = [by_id.get(token_id, "text") for token_id in ids]
    if isinstance(source, Row):
        masks = zip(kinds, source.special_tokens_mask[part], source.attention_mask[part], strict=True)
        kinds = [("special" if attended else "padding") if inserted else kind for kind, inserted, attended in masks]
    if result.input.trained_part and "typed" in kinds:  # A template or a trainer may have written them.
        for index, (kind, span) in enumerate(zip(kinds, spans, strict=True)):
            if kind == "typed" and (result.box_span(0, *span, row.sample) is None if span else result.chat):
                kinds[index] = "special"
    if "▁" in (tokens := source.tokens[part]):
        for index, (token, span, owner) in enumerate(zip(tokens, spans, sequence_ids(source, part), strict=True)):
            # Such a mark borrows the offsets of the character after it.
            if token == "▁" and span and owner is not None and kinds[index] == "text":
                is_inserted = result.segment(row.sample, owner).text[slice(*span)].strip().strip("▁")
                kinds[index] = "marker" if is_inserted else "text"
    return kinds
