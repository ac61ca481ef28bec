"""Build a row from texts that are already tokenized: truncate them, add the special tokens, and pad.

The tokenizers library can do this only for tokens that it has just produced. Tests check that our rows equal its rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tokenloupe.core.arrays import NO_WORD, SpanColumn, WordColumn, span_array, word_array
from tokenloupe.core.rows import Dropped, Row, Segment
from tokenloupe.core.settings import Settings
from tokenloupe.core.templates import TEXT_IDS, template_backend
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.encoding.budget import make_budgets, padded_length
from tokenloupe.encoding.plan import Plan

_TEXT_NUMBERS = {token_id: number for number, token_id in enumerate(TEXT_IDS.values())}


@dataclass(frozen=True)
class _Slot:
    """A place in the post-processor's template: a special token, or one of the texts."""

    token_id: int
    type_id: int
    sequence_id: int | None
    is_padding: bool = False


def assemble_rows(
    tokenizer: LoadedTokenizer, segments: Sequence[Segment], settings: Settings, plan: Plan
) -> tuple[Row, ...]:
    """Build the row for one text or one pair. This cannot make windows."""
    [budget] = make_budgets(tokenizer, [[len(one.input_ids) for one in segments]], settings, plan, is_batch=False)
    *template, pad = tokenizer.derived(_read_templates)[len(segments), settings.add_special_tokens]
    padding = max(padded_length([budget], plan) - budget.row_length, 0)
    if plan.padding:
        pad = _Slot(plan.padding.token_id, tokenizer.pad_type_id, pad.sequence_id, is_padding=True)
        template = [pad, *template] if plan.padding.side == "left" else [*template, pad]

    ids: list[int] = []
    tokens: list[str] = []
    type_ids: list[int] = []
    attention_mask: list[int] = []
    special_mask: list[int] = []
    sequence_ids: list[int | None] = []
    dropped: list[Dropped] = []
    spans = np.zeros((budget.row_length + padding, 2), np.int32)
    word_ids = np.full(len(spans), NO_WORD, np.int32)
    for slot in template:
        start, text = len(ids), _TEXT_NUMBERS.get(slot.token_id)
        if text is None:
            size = padding if slot.is_padding else 1
            ids += [slot.token_id] * size
            tokens += [tokenizer.id_to_token(slot.token_id)] * size
        else:
            segment, size = segments[text], budget.kept[text]
            length, side = len(segment.input_ids), plan.truncation.side if plan.truncation else "right"
            kept = slice(size) if side == "right" else slice(length - size, None)
            ids += segment.input_ids if size == length else segment.input_ids[kept]
            tokens += segment.tokens if size == length else segment.tokens[kept]
            spans[start : start + size] = span_array(segment.offset_mapping or ())[kept]
            word_ids[start : start + size] = word_array(segment.word_ids or ())[kept]
            if size < length:
                dropped.append(segment.dropped(size, side, start))
        type_ids += [slot.type_id] * size
        attention_mask += [int(not slot.is_padding)] * size
        special_mask += [int(text is None)] * size
        sequence_ids += [slot.sequence_id] * size
    row = Row(
        sample=0,
        input_ids=ids,
        tokens=tokens,
        attention_mask=attention_mask,
        token_type_ids=type_ids if plan.returns_type_ids else None,
        special_tokens_mask=special_mask,
        offset_mapping=SpanColumn(spans),
        word_ids=WordColumn(word_ids),
        sequence_ids=sequence_ids,
        dropped=tuple(dropped),
    )
    return (row,)


def can_assemble(tokenizer: LoadedTokenizer, plan: Plan) -> bool:
    """Tell whether `assemble_rows` would give exactly the library's rows under this plan."""
    rule = plan.truncation
    if rule and rule.windows:
        return False
    # Some post-processors trim the offsets of every token but the first. Truncating on the left changes which token is
    # first, so the offsets that we kept would be wrong.
    steps = tokenizer.stage_config("post_processor")
    if rule and rule.side == "left" and any(step.get("trim_offsets") and step["add_prefix_space"] for step in steps):
        return False
    templates = tokenizer.derived(_read_templates)
    return all(
        sum(slot.token_id in _TEXT_NUMBERS for slot in slots) == texts for (texts, _), slots in templates.items()
    )


def _read_templates(tokenizer: LoadedTokenizer) -> dict[tuple[int, bool], list[_Slot]]:
    """Find where the special tokens and the texts go, for one text and for two, with special tokens and without.

    Each list ends with one extra slot, which describes a padded position.
    """
    backend = template_backend(tokenizer)
    templates = {}
    for texts in (["A"], ["A", "B"]):
        for add_special_tokens in (True, False):
            encoding = backend.encode(*texts, add_special_tokens=add_special_tokens)
            encoding.pad(len(encoding) + 1)
            slots = map(_Slot, encoding.ids, encoding.type_ids, encoding.sequence_ids)
            templates[len(texts), add_special_tokens] = list(slots)
    return templates
