"""A fault is a finding before it has words: a code, a cause and some positions in one row.

An audit checks millions of rows and words only a few, so rules on a row's numbers report faults. This module has what
those rules are given, and what they give back.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cache
from itertools import takewhile
from typing import NamedTuple

from tokenloupe.core.inputs import Objective
from tokenloupe.core.rows import IGNORED_LABEL, Row
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.encoding.chat.rendering import Rendering
from tokenloupe.encoding.chat.template import closing_ids
from tokenloupe.encoding.completion import special_ids_around, uncut_ids
from tokenloupe.encoding.ids.objective import writes_text
from tokenloupe.encoding.result import Encoded


class BareRow(NamedTuple):
    """A row's numbers, with whatever is known of where they came from."""

    input_ids: Sequence[int]
    labels: Sequence[int] | None = None
    attention_mask: Sequence[int] | None = None
    """None if no mask came with the IDs."""
    objective: Objective | None = None
    is_given: bool = False
    """Whether the row was made elsewhere, so that its mask and its labels may be wrong."""
    inserted: Sequence[int] | None = None
    """The tokenizer's `special_tokens_mask`. It is needed only if the text holds a special token too."""
    prompt_ids: Sequence[int] | None = None
    """The IDs that a completion's prompt has when it is encoded alone."""
    uncut_ids: Sequence[int] | None = None
    """A completion's IDs before truncation and padding, if those changed them."""
    chat: Rendering | None = None
    """How the chat template wrote the row, if one did."""
    lost_labels: int = 0
    """How many trained tokens truncation dropped."""
    examples: Sequence[range] = ()
    """The positions of each example, if the row is packed."""


class Fault(NamedTuple):
    code: str
    cause: Enum | None = None
    """Which of the code's causes this is, if it has several. The code's subject lists them."""
    positions: Sequence[int] = ()
    is_note: bool = False
    """Whether this case is harmless, or may be."""
    example: int | None = None
    """Which of a packed row's examples has the fault."""
    is_in_target: bool = False
    """Whether the positions are those of a sequence-to-sequence target, and not of the row."""
    expected: int | None = None
    """The value that the first of the positions should have."""


class Case(NamedTuple):
    """A fault together with the row that has it, and that row's number in the result."""

    number: int
    row: Row
    fault: Fault


@dataclass(frozen=True)
class TokenRoles:
    """The IDs of a tokenizer's special tokens, by role. Get it with `tokenizer.derived(token_roles)`."""

    opening: frozenset[int | None]
    """The BOS and the CLS token."""
    ending: frozenset[int | None]
    """The SEP token, and those in `known_ends`."""
    closing: frozenset[int]
    """Every special token that could end a text or a turn."""
    known_ends: frozenset[int]
    """The EOS, and the other tokens that are known to end a turn or to stop generation."""
    pad: int | None
    """The pad token. If there is none, this is the EOS, because people then pad with that."""
    pad_is_eos: bool
    usual_padding: frozenset[int | None]
    """The IDs that people commonly pad with."""
    writes_text: bool
    """Whether the model is one that generates text."""
    is_blank: Callable[[int], bool]
    """Tells whether an ID decodes to nothing but white space."""


def token_roles(tokenizer: LoadedTokenizer) -> TokenRoles:
    role = {name: tokenizer.special_id(name) for name in ("bos", "cls", "eos", "sep", "pad", "unk", "mask")}
    pad = role["eos"] if role["pad"] is None else role["pad"]
    return TokenRoles(
        opening=frozenset([role["bos"], role["cls"]]),
        ending=frozenset([role["sep"], *tokenizer.end_ids]),
        closing=closing_ids(tokenizer),
        known_ends=tokenizer.end_ids,
        pad=pad,
        pad_is_eos=pad in tokenizer.end_ids,
        usual_padding=frozenset([pad, role["eos"], role["unk"], 0]),
        writes_text=writes_text(tokenizer),
        is_blank=cache(lambda token_id: tokenizer.has_id(token_id) and not tokenizer.decode([token_id]).strip()),
    )


def bare_rows(encoded: Encoded) -> list[BareRow]:
    """Reduce each row of a result to what the rules on its numbers need."""
    if encoded.kind == "ids":
        return [_given_row(encoded, row) for row in encoded.rows]
    has_typed = any(not encoded.tokenizer.special_ids.isdisjoint(one.inventory.ids) for one in encoded.segments)
    return [
        BareRow(
            row.input_ids,
            row.labels,
            row.attention_mask,
            encoded.objective,
            inserted=row.special_tokens_mask if has_typed else None,
            prompt_ids=_prompt_ids(encoded),
            uncut_ids=uncut_ids(encoded) if encoded.kind == "completion" else None,
            chat=encoded.chat,
            lost_labels=lost_labels(row) if encoded.input.trained_part else 0,
        )
        for row in encoded.rows
    ]


def lost_labels(row: Row) -> int:
    """Count the trained tokens that truncation dropped."""
    return sum(len(one.labels) - one.labels.count(IGNORED_LABEL) for one in row.dropped if one.labels)


def without_padding(tokens: TokenRoles, ids: Sequence[int], mask: Sequence[int] | None) -> range:
    """Return the positions between the padding at the two ends, whether the mask or the pad token marks it."""
    start, stop = 0, len(ids)
    if mask and not (mask[0] and mask[-1]):
        start, stop = run_length(mask, 0), stop - run_length(reversed(mask), 0)
    if start < stop and ids[stop - 1] == tokens.pad and not tokens.pad_is_eos:
        stop -= run_length(reversed(ids[start:stop]), ids[stop - 1])
    return range(start, max(start, stop))


def labelled_sequence(tokens: TokenRoles, row: BareRow) -> tuple[Sequence[int], Sequence[int] | None, range]:
    """Return the IDs that a row's labels stand under, with their mask and their positions between the padding.

    These are the row's own, unless it trains a sequence-to-sequence model. Then the labels are their own sequence.
    """
    if row.objective == "seq2seq" and (labels := row.labels):
        unpadded = labels[: len(labels) - run_length(reversed(labels), IGNORED_LABEL)]
        return labels, None, without_padding(tokens, unpadded, None)
    return row.input_ids, row.attention_mask, without_padding(tokens, row.input_ids, row.attention_mask)


def run_length(values: Iterable[int], value: int) -> int:
    """Count how many of the first values equal `value`."""
    return len(list(takewhile(value.__eq__, values)))


def _given_row(encoded: Encoded, row: Row) -> BareRow:
    ids = row.input_ids
    # Masking can put any token anywhere, even a special one, so the rules get the IDs as they were before it.
    if encoded.objective == "masked" and row.labels:
        ids = [one if label == IGNORED_LABEL else label for one, label in zip(ids, row.labels, strict=True)]
    mask = row.attention_mask if encoded.has_mask else None
    return BareRow(ids, row.labels, mask, encoded.objective, is_given=True, examples=row.examples)


def _prompt_ids(encoded: Encoded) -> Sequence[int] | None:
    if encoded.prompt is None:
        return None
    ids = encoded.prompt.rows[0].input_ids
    if getattr(encoded.input, "trainer", None) and encoded.settings.add_special_tokens:
        # TRL masks a common prefix, so the tokens that the tokenizer appends to the prompt do no harm.
        return ids[: len(ids) - len(encoded.tokenizer.derived(special_ids_around)[1])]
    return ids
