"""Encode with a tokenizer that is written in Python. It gives IDs and masks, but no offsets, word IDs or windows."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from tokenloupe.core.call_texts import CallTexts
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.inputs import Source
from tokenloupe.core.python_code import call_arguments
from tokenloupe.core.rows import Dropped, Row, Segment
from tokenloupe.core.settings import Settings
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import first_line
from tokenloupe.encoding.plan import Plan, Truncation, check_size

MAX_WORD_CHARACTERS = 1_000


def encode_in_python(
    tokenizer: LoadedTokenizer, call_texts: CallTexts, settings: Settings, plan: Plan
) -> tuple[list[Row], list[Segment]]:
    if tokenizer.has_unbounded_merging:
        _check_words(tokenizer, call_texts)
    pretrained = tokenizer.private_pretrained()
    if plan.truncation:
        pretrained.truncation_side = plan.truncation.side
    if plan.padding:
        pretrained.pad_token = plan.padding.token
    try:
        samples = _segments(tokenizer, pretrained, call_texts, settings, plan)
        texts = [part for part in (call_texts.text, call_texts.text_pair) if part is not None]
        arguments = call_arguments(settings) | {"return_attention_mask": True, "return_special_tokens_mask": True}
        output = pretrained(*texts, **arguments, verbose=False)
    except TokenloupeError:
        raise
    except Exception as error:  # Each tokenizer class raises its own kinds of error.
        raise TokenloupeError(
            f"{tokenizer.name} refused this call: {first_line(error)}.", "Change the settings or the text."
        ) from error

    columns = {name: values if call_texts.is_batch else [values] for name, values in output.items()}
    rows = [
        Row(
            sample=index,
            input_ids=ids,
            tokens=list(map(tokenizer.id_to_token, ids)),
            attention_mask=columns["attention_mask"][index],
            token_type_ids=columns["token_type_ids"][index] if "token_type_ids" in columns else None,
            special_tokens_mask=columns["special_tokens_mask"][index],
            offset_mapping=None,
            word_ids=None,
            sequence_ids=None,
        )
        for index, ids in enumerate(columns["input_ids"])
    ]
    if rule := plan.truncation:
        rows = [
            replace(row, dropped=tuple(_dropped(pretrained, row, samples[row.sample], settings, rule))) for row in rows
        ]
    return rows, [segment for sample in samples for segment in sample]


def _check_words(tokenizer: LoadedTokenizer, call_texts: CallTexts) -> None:
    texts = (source if isinstance(source, str) else " ".join(source) for one in call_texts.samples for source in one)
    if max((len(word) for text in texts for word in text.split(" ")), default=0) > MAX_WORD_CHARACTERS:
        raise TokenloupeError(
            f"{tokenizer.name} is written in Python, and would take very long on more than {MAX_WORD_CHARACTERS:,} "
            "characters without a space.",
            "Shorten the text, or use `tokenloupe encode`, which has no such limit.",
        )


def _segments(
    tokenizer: LoadedTokenizer, pretrained: Any, call_texts: CallTexts, settings: Settings, plan: Plan
) -> list[list[Segment]]:
    split = settings.split_special_tokens
    splitting = {} if split is None else {"split_special_tokens": split}

    def segment(sample: int, sequence_id: int, source: Source) -> Segment:
        ids = pretrained(
            source if isinstance(source, str) else list(source),
            add_special_tokens=False,
            is_split_into_words=settings.is_split_into_words,
            **splitting,
            verbose=False,
        )["input_ids"]
        return Segment(sample, sequence_id, source, ids, list(map(tokenizer.id_to_token, ids)), None, None)

    samples: list[list[Segment]] = []
    positions = longest = 0
    for index, sample in enumerate(call_texts.samples):
        samples.append([segment(index, number, source) for number, source in enumerate(sample)])
        length = sum(len(part.input_ids) for part in samples[-1])
        positions += length
        longest = max(longest, min(length, plan.truncation.max_length) if plan.truncation else length)
        check_size(len(samples), max(positions, len(call_texts.samples) * longest if plan.padding else 0))
    return samples


def _dropped(
    pretrained: Any, row: Row, segments: list[Segment], settings: Settings, rule: Truncation
) -> Iterator[Dropped]:
    ids = [list(segment.input_ids) for segment in segments]
    special = pretrained.num_special_tokens_to_add(pair=len(ids) == 2) if settings.add_special_tokens else 0
    excess = sum(map(len, ids)) + special - rule.max_length
    kept = pretrained.truncate_sequences(*ids, num_tokens_to_remove=excess, truncation_strategy=rule.strategy)
    text_positions = [position for position, inserted in enumerate(row.special_tokens_mask) if not inserted]
    for segment, kept_ids in zip(segments, kept, strict=False):
        length = len(kept_ids or ())  # An empty second text can come back as None.
        if length < len(segment.input_ids):
            yield segment.dropped(length, rule.side, text_positions[0] if text_positions else 0)
        del text_positions[:length]
