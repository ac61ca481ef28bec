"""Encode with a Rust tokenizer.

Each text is tokenized once, in full, which tells us the dropped tokens and the size of the result. The library then
adds special tokens and padding to the part that is kept. We avoid asking it to truncate, because that takes a second
pass and builds every overflow window, even unwanted ones. For a long pair, that costs seconds and gigabytes.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import tokenizers
from tokenizers import Encoding

from tokenloupe.core.call_texts import CallTexts
from tokenloupe.core.inputs import Sample, Source
from tokenloupe.core.limits import MAX_TEXT_CHARACTERS
from tokenloupe.core.rows import Dropped, Row, Segment
from tokenloupe.core.settings import Settings, Side
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.tokenizers_internals import stops_at_max_length
from tokenloupe.encoding.backends import run_backend, shared_backend
from tokenloupe.encoding.budget import Budget, make_budgets, padded_length
from tokenloupe.encoding.plan import Plan, Truncation, check_size

# All visitors share the library's thread pool. A few texts are sent one by one, which needs no turn in that pool.
_MIN_PARALLEL_BATCH = 16


def encode_in_rust(
    tokenizer: LoadedTokenizer, call_texts: CallTexts, settings: Settings, plan: Plan
) -> tuple[list[Row], list[Segment]]:
    call = _Call(tokenizer, settings, plan)
    bare = call.tokenize(call_texts.samples)
    lengths = [[len(encoding) for encoding in encodings] for encodings in bare]
    budgets = make_budgets(tokenizer, lengths, settings, plan, call_texts.is_batch)
    if plan.truncation and stops_at_max_length():
        budgets = [call.as_cut(*one, plan.truncation) for one in zip(call_texts.samples, budgets, strict=True)]
    width = padded_length(budgets, plan)

    rows: list[Row] = []
    segments: list[Segment] = []
    for index, (sample, encodings, budget) in enumerate(zip(call_texts.samples, bare, budgets, strict=True)):
        whole = call.post_process(encodings)
        whole_row = call.read(index, whole)
        own = [_segment(whole_row, number, source, budget.lengths[number]) for number, source in enumerate(sample)]
        segments += own
        if plan.truncation is None or budget.kept == budget.lengths:
            rows.append(call.read(index, call.pad(whole, width)) if len(whole) < width else whole_row)
        elif plan.truncation.windows:
            rows += [call.read(index, call.pad(one, width)) for one in call.windows(sample, plan.truncation)]
        else:
            side = plan.truncation.side
            for encoding, kept in zip(encodings, budget.kept, strict=True):
                _shorten(encoding, kept, side)
            # A version that stops at max_length also numbers words differently when it cuts on the left, so ask it.
            cut = call.windows(sample, plan.truncation)[0] if stops_at_max_length() else call.post_process(encodings)
            row = call.read(index, call.pad(cut, width))
            lead = row.padding if plan.padding and plan.padding.side == "left" else 0
            rows.append(replace(row, dropped=tuple(_dropped(whole_row, own, budget, side, lead))))
    return rows, segments


class _Call:
    """The library's steps, under the settings of one call."""

    def __init__(self, tokenizer: LoadedTokenizer, settings: Settings, plan: Plan) -> None:
        self.tokenizer, self.settings, self.plan = tokenizer, settings, plan
        self.backend = shared_backend(tokenizer, settings.split_special_tokens)

    def tokenize(self, samples: Sequence[Sample]) -> list[list[Encoding]]:
        """Tokenize every text without the post-processor. That trims offsets, so it must run only once, later."""
        bare = shared_backend(self.tokenizer, self.settings.split_special_tokens, post_processes=False)
        encodings: list[Encoding] = []
        positions = 0
        for batch in _batches([source for sample in samples for source in sample]):
            encoded = self._encode(bare, batch)
            positions += sum(map(len, encoded))
            check_size(len(samples), positions)
            encodings += encoded
        remaining = iter(encodings)
        return [[next(remaining) for _ in sample] for sample in samples]

    def post_process(self, encodings: Sequence[Encoding]) -> Encoding:
        backend = self.backend
        if backend.post_processor is None and len(encodings) == 2:
            # With no post-processor, `encode` gives the second text type ID 1. We skipped that step.
            backend = self.tokenizer.private_backend()
            backend.post_processor = tokenizers.processors.TemplateProcessing(single="$A", pair="$A $B:1")
        return backend.post_process(*encodings, add_special_tokens=self.settings.add_special_tokens)

    def windows(self, sample: Sample, rule: Truncation) -> list[Encoding]:
        """Let the library make a sample's windows, since their type IDs and offsets have quirks that we do not copy."""
        backend = self.tokenizer.private_backend(split_special_tokens=self.settings.split_special_tokens)
        backend.enable_truncation(rule.max_length, stride=rule.stride, strategy=rule.strategy, direction=rule.side)
        [first] = self._encode(backend, [sample if len(sample) == 2 else sample[0]])
        return [first, *first.overflowing]

    def as_cut(self, sample: Sample, budget: Budget, rule: Truncation) -> Budget:
        """Ask the library how many tokens it really keeps. This is for versions that truncate unlike `budget.py`."""
        owners = self.windows(sample, rule)[0].sequence_ids
        return replace(budget, kept=tuple(map(owners.count, range(len(sample)))))

    def pad(self, encoding: Encoding, length: int) -> Encoding:
        if padding := self.plan.padding:
            encoding.pad(
                length,
                direction=padding.side,
                pad_id=padding.token_id,
                pad_type_id=self.tokenizer.pad_type_id,
                pad_token=padding.token,
            )
        return encoding

    def read(self, sample: int, encoding: Encoding) -> Row:
        ids = encoding.ids
        return Row(
            sample=sample,
            input_ids=ids,
            tokens=list(map(self.tokenizer.id_to_token, ids)),
            attention_mask=encoding.attention_mask,
            token_type_ids=encoding.type_ids if self.plan.returns_type_ids else None,
            special_tokens_mask=encoding.special_tokens_mask,
            offset_mapping=encoding.offsets,
            word_ids=encoding.word_ids,
            sequence_ids=encoding.sequence_ids,
        )

    def _encode(self, backend: tokenizers.Tokenizer, batch: Sequence[Source | Sample]) -> list[Encoding]:
        is_words, add_special = self.settings.is_split_into_words, self.settings.add_special_tokens
        return run_backend(self.tokenizer, backend, batch, is_pretokenized=is_words, add_special_tokens=add_special)


def _batches(sources: Sequence[Source]) -> Iterator[list[Source]]:
    """Group the texts into batches that are small enough for an oversized result to be refused early."""
    batch: list[Source] = []
    characters = 0
    for source in sources:
        batch.append(source)
        characters += len(source) if isinstance(source, str) else sum(map(len, source))
        if characters >= MAX_TEXT_CHARACTERS or len(sources) < _MIN_PARALLEL_BATCH:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def _shorten(encoding: Encoding, length: int, side: Side) -> None:
    # The library stores what it cuts off as pieces of the new length. Halving each time keeps that to two pieces.
    while len(encoding) > length:
        encoding.truncate(max(length, len(encoding) // 2), direction=side)


def _dropped(whole: Row, segments: Sequence[Segment], budget: Budget, side: Side, shift: int) -> Iterator[Dropped]:
    for segment in sorted(segments, key=lambda segment: _start(whole, segment.sequence_id)):
        kept, length = budget.kept[segment.sequence_id], budget.lengths[segment.sequence_id]
        if kept < length:
            yield segment.dropped(kept, side, _start(whole, segment.sequence_id) + shift)
            shift -= length - kept


def _start(row: Row, sequence_id: int) -> int:
    owners = row.sequence_ids or ()
    return owners.index(sequence_id) if sequence_id in owners else len(row)


def _segment(whole: Row, sequence_id: int, source: Source, length: int) -> Segment:
    assert whole.offset_mapping is not None and whole.word_ids is not None
    start = _start(whole, sequence_id)
    own = slice(start, start + length)
    return Segment(
        whole.sample,
        sequence_id,
        source,
        whole.input_ids[own],
        whole.tokens[own],
        whole.offset_mapping[own],
        whole.word_ids[own],
    )
