"""What the checks are given, what they report, and what they need to know of a tokenizer."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import takewhile
from typing import NamedTuple

from tokenloupe.core.inputs import Objective
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.encoding.chat.rendering import Rendering
from tokenloupe.encoding.chat.template import closing_ids
from tokenloupe.encoding.ids.objective import writes_text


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
    """A completion's prompt, encoded alone."""
    uncut_ids: Sequence[int] | None = None
    """A completion's IDs before truncation and padding, if those changed them."""
    chat: Rendering | None = None
    lost_labels: int = 0
    """How many trained tokens truncation dropped."""
    examples: Sequence[range] = ()
    """The positions of each example, if the row is packed."""


class Fault(NamedTuple):
    code: str
    cause: str = ""
    positions: Sequence[int] = ()
    is_note: bool = False
    """Whether this case is harmless, or may be."""
    example: int | None = None
    """Which of a packed row's examples has it."""


@dataclass(frozen=True)
class TokenRoles:
    """Which IDs do which job. Use as `tokenizer.derived(token_jobs)`."""

    opening: frozenset[int | None]
    ending: frozenset[int | None]
    closing: frozenset[int]
    """Every special token that could end a text or a turn."""
    known_ends: frozenset[int]
    """Those that are known to."""
    pad: int | None
    """The EOS, if there is no pad token: that is what people then pad with."""
    pad_is_eos: bool
    usual_padding: frozenset[int | None]
    writes_text: bool
    is_blank: Callable[[int], bool]


def without_padding(tokens: TokenRoles, ids: Sequence[int], mask: Sequence[int] | None) -> range:
    """The positions between the padding at the two ends, whether the mask or the pad token marks it."""
    start, stop = 0, len(ids)
    if mask and not (mask[0] and mask[-1]):
        start, stop = run_length(mask, 0), stop - run_length(reversed(mask), 0)
    if start < stop and ids[stop - 1] == tokens.pad and not tokens.pad_is_eos:
        stop -= run_length(reversed(ids[start:stop]), ids[stop - 1])
    return range(start, max(start, stop))


def run_length(values: Iterable[int], value: int) -> int:
    """How many of the first values equal `value`."""
    return len(list(takewhile(value.__eq__, values)))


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
