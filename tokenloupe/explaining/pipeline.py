"""A result after each stage of its tokenizer, in the order that the stages run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from tokenloupe.encoding.result import Row, Segment
from tokenloupe.explaining.stages import normalize_characters, pre_tokenize, split_added_tokens
from tokenloupe.inspection import Inspection

MOST_CHARACTERS = 1_000
MOST_TOKENS = 300

Change = Literal["kept", "added", "removed", "special", "unknown"]


@dataclass(frozen=True)
class Part:
    text: str
    change: Change = "kept"


@dataclass(frozen=True)
class Stage:
    name: str
    component: str
    """The library's name for what runs here."""
    purpose: str
    lines: tuple[tuple[Part, ...], ...]
    """One for each text until the post-processor joins them."""


@dataclass(frozen=True)
class Pipeline:
    stages: tuple[Stage, ...]
    is_shortened: bool


def trace_pipeline(result: Inspection) -> Pipeline:
    """The stages of the first row. Long texts are followed for their first MOST_CHARACTERS and MOST_TOKENS."""
    tokenizer, encoded, row = result.tokenizer, result.encoded, result.rows[0]
    segments = [segment for segment in encoded.segments if segment.sample == 0]
    split = encoded.settings.split_special_tokens
    texts = [_opening(segment) for segment in segments]

    def component(stage: Literal["normalizer", "pre_tokenizer", "post_processor"]) -> str:
        return " → ".join(step["type"] for step in tokenizer.stage_config(stage)) or "none"

    def added(words: Sequence[str]) -> Iterator[Part]:
        for word in words:
            reached = 0
            for chunk in split_added_tokens(tokenizer, word, split):
                if chunk.is_added_token:
                    yield from (Part(word[reached : chunk.span[0]]), Part(word[slice(*chunk.span)], "special"))
                    reached = chunk.span[1]
            yield Part(word[reached:])

    def normalized(words: Sequence[str]) -> Iterator[Part]:
        for index, word in enumerate(words):
            yield Part(" " * bool(index))
            yield from character_diff(word, normalize_characters(tokenizer, word, split))

    def pre_tokenized(words: Sequence[str]) -> Iterator[Part]:
        chunks = pre_tokenize(tokenizer, tuple(words), split)
        return (Part(chunk.text, "special" if chunk.is_added_token else "kept") for chunk in chunks)

    def modelled(segment: Segment) -> Iterator[Part]:
        pairs = zip(segment.tokens[:MOST_TOKENS], segment.input_ids, strict=False)
        return (Part(token, "unknown" if token_id == tokenizer.unknown_id else "kept") for token, token_id in pairs)

    rule, padding = encoded.plan.truncation, encoded.plan.padding
    stages = [
        ("Added tokens", f"{len(tokenizer.added_tokens):,} to look for",
         "Cuts out special and other added tokens whole, before anything else sees them.",
         [added(words) for words in texts]),
        ("Normalizer", component("normalizer"), "Cleans the characters.", [normalized(words) for words in texts]),
        ("Pre-tokenizer", component("pre_tokenizer"), "Cuts the text into words. No token crosses a cut.",
         [pre_tokenized(words) for words in texts]),
        ("Model", tokenizer.algorithm, "Splits each word into entries.", [modelled(one) for one in segments]),
        ("Truncation", f"{rule.strategy} at {rule.max_length:,}" if rule else "off", "Leaves room for special tokens.",
         [_truncated(row, one, rule.side if rule else "right") for one in segments]),
        ("Post-processor", component("post_processor"), "Joins the texts and adds special tokens.",
         [_finished(row, with_padding=False)]),
        ("Padding", f"{padding.side} side" if padding else "off", "Fills the row to its length.",
         [_finished(row, with_padding=True)]),
    ]  # fmt: skip
    return Pipeline(
        tuple(
            Stage(name, runs, purpose, tuple(tuple(part for part in line if part.text) for line in lines))
            for name, runs, purpose, lines in stages
        ),
        is_shortened=len(row) > MOST_TOKENS
        or any(len(one.text) > MOST_CHARACTERS or len(one.tokens) > MOST_TOKENS for one in segments),
    )


def character_diff(text: str, results: Sequence[str]) -> Iterator[Part]:
    for is_same, pairs in groupby(zip(text, results, strict=True), key=lambda pair: pair[0] == pair[1]):
        before, after = ("".join(side) for side in zip(*pairs, strict=True))
        yield from [Part(before)] if is_same else [Part(before, "removed"), Part(after, "added")]


def _opening(segment: Segment) -> Sequence[str]:
    if isinstance(segment.source, str):
        return [segment.source[:MOST_CHARACTERS]]
    starts = zip(segment.source, segment.word_starts, strict=False)
    return [word[: MOST_CHARACTERS - start] for word, start in starts if start < MOST_CHARACTERS]


def _truncated(row: Row, segment: Segment, side: str) -> Iterator[Part]:
    total, kept = len(segment.tokens), (row.sequence_ids or []).count(segment.sequence_id)
    stays = range(kept) if side == "right" else range(total - kept, total)
    tokens = enumerate(segment.tokens[:MOST_TOKENS])
    return (Part(token, "kept" if index in stays else "removed") for index, token in tokens)


def _finished(row: Row, *, with_padding: bool) -> Iterator[Part]:
    shown = 0
    for token, inserted, attended in zip(row.tokens, row.special_tokens_mask, row.attention_mask, strict=True):
        if (attended or with_padding) and (shown := shown + 1) <= MOST_TOKENS:
            is_new = not attended if with_padding else inserted
            yield Part(token, "added" if is_new else "kept")
