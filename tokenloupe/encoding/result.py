"""The result of encoding one input: its rows, and the call that made them."""

from dataclasses import dataclass
from functools import cached_property

from tokenloupe.core.inputs import Inputs
from tokenloupe.core.rows import Row, Segment
from tokenloupe.core.settings import Settings
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.encoding.plan import Plan


@dataclass(frozen=True, eq=False)
class Encoded:
    tokenizer: LoadedTokenizer
    inputs: Inputs
    settings: Settings
    plan: Plan
    rows: tuple[Row, ...]
    segments: tuple[Segment, ...]

    def segment(self, sample: int, sequence_id: int) -> Segment:
        return self._segments_by_place[sample, sequence_id]

    @cached_property
    def _segments_by_place(self) -> dict[tuple[int, int], Segment]:
        return {(segment.sample, segment.sequence_id): segment for segment in self.segments}
