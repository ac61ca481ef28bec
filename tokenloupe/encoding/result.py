"""The result of encoding one input: its rows, and the call that made them."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from tokenloupe.core.call_texts import CallTexts
from tokenloupe.core.columns import COLUMNS
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.inputs import Input, Kind, Objective, fields_of
from tokenloupe.core.rows import TARGET, BoxSpan, Region, Row, Segment
from tokenloupe.core.settings import Settings
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.encoding.chat.rendering import Rendering
from tokenloupe.encoding.plan import Plan

_BOXES = ("text", "text_pair", "text_target")


@dataclass(frozen=True, eq=False, repr=False)
class Encoded:
    """The rows that one input became, with the tokenizer and the settings that made them.

    Ask `kind`, `is_conversation` or `is_preference_pair` to learn what the input was. Some fields belong to some kinds
    only, and are otherwise empty:

        kind          its own fields
        text, pair    target, if text_target was given; suffix_start, for a text with <FILL_ME>
        words         label_names, if labels were given; target, as for a text
        chat          chat
        completion    prompt; chat, if it was given as messages; sides, if it is a preference pair
        ids           has_mask; expected, if a text was given; target, if the batch is sequence-to-sequence
    """

    tokenizer: LoadedTokenizer
    input: Input
    """The input, exactly as the caller gave it."""
    call_texts: CallTexts
    """The texts that the tokenizer was called with. A chat or a completion becomes one text, and "ids" has none."""
    settings: Settings
    plan: Plan
    rows: tuple[Row, ...]
    segments: tuple[Segment, ...]
    """The tokens of each text, before truncation. Every kind has them except "ids"."""
    regions: tuple[Region, ...] = ()
    """Which input field each part of the first text came from, if we built that text, as we do for a chat."""
    suffix_start: int | None = None
    """For a "text" that was split at <FILL_ME>, the index at which its second part starts."""
    remarks: tuple[str, ...] = ()
    """Sentences that say how the input was read and laid out. They are information, not warnings."""
    label_names: Mapping[int, str] = field(default_factory=dict)
    """For "words" with labels, the name of each class, such as {0: "O", 1: "B-LOC"}."""
    target: Encoded | None = None
    """For a sequence-to-sequence model, the encoded target. Its IDs are the labels of `rows`."""
    prompt: Encoded | None = None
    """For a "completion", the prompt encoded by itself."""
    chat: Rendering | None = None
    """For a conversation, the text that the chat template wrote, and where each message is in it."""
    expected: Encoded | None = None
    """For "ids" that came with a text, what that text encodes to."""
    overruled_settings: tuple[str, ...] = ()
    """The names of settings that the caller gave, but that this kind of input ignores."""
    has_mask: bool = True
    """False only for "ids" that came without an attention mask. We then make up the mask of their rows."""
    objective: Objective | None = None
    """What the labels train, such as "causal". It is None if there are no labels."""
    sides: tuple[Encoded, ...] = ()
    """For a preference pair, the chosen and the rejected completion, each as a result of its own."""

    @property
    def kind(self) -> Kind:
        """The kind of input. A text or a pair that was encoded with `is_split_into_words` counts as "words"."""
        return "words" if self.settings.is_split_into_words and self.input.kind != "ids" else self.input.kind

    @property
    def is_preference_pair(self) -> bool:
        """Whether this is a completion with a rejected one beside it. Each of the two is then in `sides`."""
        return bool(self.sides)

    @property
    def is_conversation(self) -> bool:
        """Whether the input was messages: a chat, or a completion that was given as messages. It then has `chat`."""
        return self.chat is not None

    @property
    def is_estimate(self) -> bool:
        """Whether this is a conversation that was counted by OpenAI's rule, and so holds framing tokens."""
        return self.chat is not None and self.chat.is_estimate

    @cached_property
    def column_names(self) -> tuple[str, ...]:
        """The columns that have one value for each position of these rows, in the order of `COLUMNS`."""
        left_out = {"attention_mask": not self.has_mask, "labels": self.target is not None}
        return tuple(name for name in COLUMNS if self.rows[0].column(name) is not None and not left_out.get(name))

    @cached_property
    def texts(self) -> tuple[Segment, ...]:
        """The segments of the input, followed by those of the target if there is one."""
        targets = self.target.segments if self.target else ()
        renumbered = (replace(one, sequence_id=TARGET, known_inventory=one.inventory) for one in targets)
        return (*self.segments, *renumbered)

    def segment(self, sample: int, sequence_id: int) -> Segment:
        return self._segments_by_place[sample, sequence_id]

    def text_name(self, sample: int, sequence_id: int) -> str:
        """Name one of `texts` for a message, as in "the second text"."""
        if self.target and sequence_id == TARGET:
            return self.target.call_texts.name(sample, 0)
        return self.call_texts.name(sample, sequence_id)

    def box_span(self, sequence_id: int, start: int, end: int, sample: int = 0) -> BoxSpan | None:
        """Find where in the input some characters of a segment were typed. Return None if a template wrote them."""
        if self.is_preference_pair:
            return self.sides[sample].box_span(sequence_id, start, end)
        if sequence_id == 1 and "text_pair" not in fields_of(self.input.kind):  # One typed text became a pair.
            if self.suffix_start is None:
                return None
            return BoxSpan("text", sample, start + self.suffix_start, end + self.suffix_start)
        if sequence_id or not (self.regions or self.is_conversation):
            return BoxSpan(_BOXES[sequence_id], sample, start, end)
        following = bisect_right(self._typed_regions, start, key=lambda region: region.end)
        for region in self._typed_regions[following : following + 1]:
            if region.offset is not None and region.start < max(end, start + 1):
                shift = region.offset - region.start
                first, last = max(start, region.start), min(end, region.end)
                return BoxSpan(region.box, region.message or sample, first + shift, last + shift)
        return None

    def require_offsets(self, purpose: str) -> None:
        if "offsets" in self.tokenizer.lacks:
            raise TokenloupeError(
                f"{self.tokenizer.name} has no Rust backend, so it gives no offsets or word IDs {purpose}.",
                "Pick a checkpoint that has a tokenizer.json.",
            )

    @cached_property
    def _segments_by_place(self) -> dict[tuple[int, int], Segment]:
        return {(segment.sample, segment.sequence_id): segment for segment in self.texts}

    @cached_property
    def rewritten_regions(self) -> Sequence[Region]:
        """The regions that a template changed or added to, such as a tool call."""
        return [region for region in self.regions if region.offset is None]

    @cached_property
    def _typed_regions(self) -> Sequence[Region]:
        return [region for region in self.regions if region.offset is not None]
