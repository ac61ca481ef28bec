"""The data that encoding produces: rows for the model, and the tokens of each text.

Offsets count characters (Unicode code points). For a text that was given as words, they count from the word's start.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import Any, Literal, NamedTuple

from tokenloupe.core.arrays import part_of
from tokenloupe.core.columns import IGNORED_LABEL as IGNORED_LABEL
from tokenloupe.core.framing import published_ids
from tokenloupe.core.inputs import Source
from tokenloupe.core.settings import Side

Span = tuple[int, int]
Role = Literal["template", "system", "user", "assistant", "tool", "prompt", "completion", "answer"]

TARGET = 2
"""The sequence ID of a sequence-to-sequence target. The text has 0, and the second text has 1."""

_UNUSUAL = re.compile("[^ -~]+")


class Region(NamedTuple):
    """A stretch of a text that we put together, such as a rendered chat, and the input field that it came from."""

    start: int
    end: int
    box: str
    """The name of that field, such as "prompt". The app shows each field as a text box."""
    message: int = 0
    offset: int | None = 0
    """The index in that field of the character at `start`. It is None if a template rewrote these characters."""
    role: Role | None = None


@dataclass(frozen=True)
class BoxSpan:
    """A range of characters in one field of the input. `box` is the field's name."""

    box: str
    index: int
    """Which message of a conversation, or which text of a batch, they are in."""
    start: int
    end: int


@dataclass(frozen=True)
class Inventory:
    """The IDs and characters that occur in a text, so that a rule can skip a text that has none of interest.

    An edit only adds to it, so it may also list some that have since been deleted.
    """

    ids: frozenset[int] = frozenset()
    unusual_characters: frozenset[str] = frozenset()
    """The characters that are not printable ASCII."""

    def adding(self, ids: Sequence[int], text: str) -> "Inventory":
        unusual = "".join(_UNUSUAL.findall(text))
        if self.ids.issuperset(ids) and self.unusual_characters.issuperset(unusual):
            return self
        return Inventory(self.ids.union(ids), self.unusual_characters.union(unusual))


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
    labels: Sequence[int] | None = None
    roles: Sequence[Role | None] | None = None


@dataclass(frozen=True)
class Row:
    """One row of the model's input, made from one sample or one window. What transformers does not return is None."""

    sample: int
    input_ids: Sequence[int]
    tokens: Sequence[str]
    attention_mask: Sequence[int]
    token_type_ids: Sequence[int] | None
    special_tokens_mask: Sequence[int]
    offset_mapping: Sequence[Span] | None = None
    word_ids: Sequence[int | None] | None = None
    sequence_ids: Sequence[int | None] | None = None
    dropped: tuple[Dropped, ...] = ()
    labels: Sequence[int] | None = None
    """There is one label for each position, unless they are a sequence-to-sequence target, which has its own length."""
    roles: Sequence[Role | None] | None = None
    other_columns: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """The columns that only a collator makes, by name."""
    row_values: Mapping[str, Any] = field(default_factory=dict)
    """What a collator gave for the row as a whole, such as its class or its answer's positions."""
    examples: tuple[range, ...] = ()
    """For a packed row, the positions of each example in it. Padding belongs to no example."""
    example_starts: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """Where the examples start according to each field that marks them, such as position_ids. Fields can disagree."""

    def __len__(self) -> int:
        return len(self.input_ids)

    def column(self, name: str) -> Sequence[Any] | None:
        """Return the values of one of `COLUMNS`, or None if this row does not have that column."""
        return getattr(self, name, self.other_columns.get(name))

    @cached_property
    def padding(self) -> int:
        """The number of padded positions."""
        return 0 if all(self.attention_mask) else self.attention_mask.count(0)  # `all` is far quicker than `count`.

    @cached_property
    def extents(self) -> tuple[range, ...]:
        """The positions of each example, without padding. A row that is not packed counts as one example."""
        if self.examples or not self.padding:
            return self.examples or (range(len(self)),)
        attended = bytes(map(bool, self.attention_mask))
        return (range(max(attended.find(1), 0), attended.rfind(1) + 1),)

    def to_dict(self) -> dict[str, Any]:
        values = _plain(self) | {"dropped": [_plain(dropped) for dropped in self.dropped]}
        for name in ("other_columns", "row_values", "examples", "example_starts"):
            del values[name]
        if self.examples:
            values["examples"] = [[example.start, example.stop] for example in self.examples]
        return values | {name: list(column) for name, column in self.other_columns.items()} | dict(self.row_values)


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
    known_inventory: Inventory | None = field(default=None, compare=False, repr=False)
    unchecked: dict[str, list[Span]] = field(default_factory=dict, compare=False, repr=False)
    """For each slow check, by name, the parts of the text that have not passed it yet. See `first_failing`."""
    known_word_count: int | None = field(default=None, compare=False, repr=False)

    @cached_property
    def text(self) -> str:
        """The source, with pre-split words joined by spaces."""
        return self.source if isinstance(self.source, str) else " ".join(self.source)

    @cached_property
    def inventory(self) -> Inventory:
        return self.known_inventory or Inventory().adding(self.input_ids, self.text)

    @cached_property
    def word_count(self) -> int:
        """The number of words as a reader would count them, by splitting at white space."""
        return self.known_word_count or len(self.source.split() if isinstance(self.source, str) else self.source)

    @cached_property
    def word_starts(self) -> list[int]:
        return list(accumulate((len(word) + 1 for word in self.source), initial=0))

    @cached_property
    def spans(self) -> Sequence[Span] | None:
        """Each token's start and end in `text`. Unlike `offset_mapping`, these never count from the start of a word."""
        if isinstance(self.source, str) or self.offset_mapping is None or self.word_ids is None:
            return self.offset_mapping
        return list(map(self.locate, self.offset_mapping, self.word_ids))

    def locate(self, offsets: Span, word_id: int | None) -> Span:
        """Convert a token's offsets, which may count from the start of its word, to a start and an end in `text`."""
        if isinstance(self.source, str) or word_id is None:
            return offsets
        return offsets[0] + self.word_starts[word_id], offsets[1] + self.word_starts[word_id]

    def dropped(self, kept: int, side: Side, start: int) -> Dropped:
        """Describe what truncation removes if it keeps `kept` tokens. The text begins at `start` in its row."""
        lost = slice(kept, None) if side == "right" else slice(len(self.input_ids) - kept)
        return Dropped(
            self.sequence_id,
            side,
            start + kept if side == "right" else start,
            self.input_ids[lost],
            self.tokens[lost],
            self.offset_mapping and part_of(self.offset_mapping, lost),
            self.word_ids and part_of(self.word_ids, lost),
        )


def _plain(record: Row | Dropped) -> dict[str, Any]:
    values = {name: getattr(record, name) for name in record.__dataclass_fields__}
    values["input_ids"] = published_ids(record.input_ids)
    if record.offset_mapping is not None:
        values["offset_mapping"] = list(map(list, record.offset_mapping))
    return {name: list(value) if _is_column(value) else value for name, value in values.items()}


def _is_column(value: object) -> bool:
    return isinstance(value, Sequence) and not isinstance(value, str)
