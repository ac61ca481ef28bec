"""What encoding produces. Offsets count code points; for pre-split input they count from the start of the word."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any

from tokenloupe.core.inputs import Source
from tokenloupe.core.settings import Side

Span = tuple[int, int]
_UNUSUAL = re.compile("[^ -~]+")


@dataclass(frozen=True)
class Dropped:
    """The tokens that truncation removed from one end of one text."""

    sequence_id: int
    side: Side
    position: int
    """The place in the row where they would have stood."""
    input_ids: Sequence[int]
    tokens: Sequence[str]
    offset_mapping: Sequence[Span] | None
    word_ids: Sequence[int | None] | None


@dataclass(frozen=True)
class Row:
    """One input, or one window of it. Fields are None where transformers does not return them."""

    sample: int
    input_ids: Sequence[int]
    tokens: Sequence[str]
    attention_mask: Sequence[int]
    token_type_ids: Sequence[int] | None
    special_tokens_mask: Sequence[int]
    offset_mapping: Sequence[Span] | None
    word_ids: Sequence[int | None] | None
    sequence_ids: Sequence[int | None] | None
    dropped: tuple[Dropped, ...] = ()

    def __len__(self) -> int:
        return len(self.input_ids)

    @cached_property
    def padding(self) -> int:
        return self.attention_mask.count(0)

    def to_dict(self) -> dict[str, Any]:
        return _plain(self) | {"dropped": [_plain(dropped) for dropped in self.dropped]}


@dataclass(frozen=True)
class Segment:
    """All the tokens of one text, before truncation and without inserted special tokens."""

    sample: int
    sequence_id: int
    source: Source
    input_ids: Sequence[int]
    tokens: Sequence[str]
    offset_mapping: Sequence[Span] | None
    word_ids: Sequence[int | None] | None

    @cached_property
    def text(self) -> str:
        """The source, with pre-split words joined by spaces."""
        return self.source if isinstance(self.source, str) else " ".join(self.source)

    @cached_property
    def unusual_characters(self) -> frozenset[str]:
        """Those outside printable ASCII."""
        return frozenset("".join(_UNUSUAL.findall(self.text)))

    @cached_property
    def word_starts(self) -> list[int]:
        return list(accumulate((len(word) + 1 for word in self.source), initial=0))

    @cached_property
    def spans(self) -> Sequence[Span] | None:
        """Each token's place in `text`."""
        if isinstance(self.source, str) or self.offset_mapping is None or self.word_ids is None:
            return self.offset_mapping
        return list(map(self.locate, self.offset_mapping, self.word_ids))

    def locate(self, offsets: Span, word_id: int | None) -> Span:
        """The place in `text` of a token with these offsets."""
        if isinstance(self.source, str) or word_id is None:
            return offsets
        return offsets[0] + self.word_starts[word_id], offsets[1] + self.word_starts[word_id]

    def dropped(self, kept: int, side: Side, start: int) -> Dropped:
        """What is lost when `kept` tokens stay, from position `start` of a row."""
        lost = slice(kept, None) if side == "right" else slice(len(self.input_ids) - kept)
        return Dropped(
            self.sequence_id,
            side,
            start + kept if side == "right" else start,
            self.input_ids[lost],
            self.tokens[lost],
            self.offset_mapping and self.offset_mapping[lost],
            self.word_ids and self.word_ids[lost],
        )


def _plain(record: Row | Dropped) -> dict[str, Any]:
    values = {name: getattr(record, name) for name in record.__dataclass_fields__}
    if record.offset_mapping is not None:
        values["offset_mapping"] = list(map(list, record.offset_mapping))
    return {name: list(value) if isinstance(value, list | tuple) else value for name, value in values.items()}
