"""Read off a batch how it was probably made, since a batch does not say.

A row that stops in mid-sentence is a fault among finished replies, and is sound among blocks of pre-training text. The
subjects use these facts to tell which. Where they cannot tell, the fault becomes a note.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

from tokenloupe.core.rows import IGNORED_LABEL, Row
from tokenloupe.encoding.result import Encoded
from tokenloupe.findings.fault import Case
from tokenloupe.findings.probes import closing_header

_USUAL_PADDING_MULTIPLE = 8
_ROUND_LENGTHS = (32, 100)


@dataclass
class Batch:
    encoded: Encoded

    @cached_property
    def rows(self) -> tuple[Row, ...]:
        """The rows that the labels stand under. For a sequence-to-sequence model, those are the targets."""
        return (self.encoded.target or self.encoded).rows

    @cached_property
    def longest(self) -> int:
        """The length of the longest example."""
        return max(len(example) for row in self.rows for example in row.extents)

    def example_of(self, case: Case) -> tuple[Row, range]:
        """Return the row that has a fault, and the positions of its example without any padding."""
        return self.rows[case.number], self.rows[case.number].extents[case.fault.example or 0]

    def may_be_split(self, example: range) -> bool:
        """Tell whether an example may be one piece of a longer one, which goes on in another row."""
        return len(example) == self.longest and (self._is_packed or self.is_in_blocks)

    @cached_property
    def is_in_blocks(self) -> bool:
        """Whether documents were joined and cut into rows of one length, so that a row can start anywhere."""
        lengths = [len(row.extents[0]) for row in self.rows]
        if self.encoded.objective != "causal" or lengths.count(self.longest) < len(lengths) - 1:
            return False
        special = self.encoded.tokenizer.special_ids
        has_prompts = any(IGNORED_LABEL in self._labels(row)[1:] for row in self.rows)
        for row in self.rows:
            ids = row.input_ids[row.extents[0].start : row.extents[0].stop]
            starts_in_text = bool(ids) and (ids[0] not in special or ids[0] in self.encoded.tokenizer.end_ids)
            starts_in_reply = has_prompts and IGNORED_LABEL not in self._labels(row)[:1]
            text = [at for at, one in enumerate(ids) if one not in special]
            joins_texts = bool(text) and len(text) <= text[-1] - text[0]  # A special token stands between two.
            if starts_in_text and (starts_in_reply or joins_texts):
                return True
        return False

    @cached_property
    def fills_a_block(self) -> bool:
        """Whether all rows have the same round length. If so, they were cut, perhaps into blocks of whole turns."""
        is_round = any(self.longest % size == 0 for size in _ROUND_LENGTHS)
        is_full = all(len(row.extents[0]) == self.longest for row in self.rows)
        return self.encoded.objective == "causal" and is_round and is_full

    @cached_property
    def shows_an_end(self) -> bool:
        """Whether the mask lets the model see an EOS in any row."""
        ends = self.encoded.tokenizer.end_ids
        return any(not ends.isdisjoint(list(compress(row.input_ids, row.attention_mask))[1:]) for row in self.rows)

    @cached_property
    def hides_every_end(self) -> bool:
        """Whether even the longest row ends in one masked EOS. That row needs no padding, so the EOS is its own."""
        trailing = min(len(row) - row.extents[0].stop for row in self.rows)
        is_padded_left = any(row.extents[0].start for row in self.rows)
        return trailing == 1 and (is_padded_left or len(self.rows[0]) % _USUAL_PADDING_MULTIPLE != 0)

    def ends_with_a_header(self, row: Row, example: range) -> bool:
        """Tell whether this is a conversation in which the next turn's header ends a reply, so the last has no end."""
        tokenizer = self.encoded.tokenizer
        has_turns = len(tokenizer.special_ids.intersection(row.input_ids[example.start : example.stop])) > 1
        return has_turns and closing_header(tokenizer) in row.tokens[example.start : example.stop]

    def is_plain_text(self, row: Row, example: range) -> bool:
        """Tell whether all of an example is trained and it is no conversation, as in pre-training."""
        tokenizer, inside = self.encoded.tokenizer, slice(example.start + 1, example.stop)
        has_turns = tokenizer.chat_template and len(tokenizer.special_ids.intersection(row.input_ids[inside])) > 1
        return row.labels is not None and IGNORED_LABEL not in row.labels[inside] and not has_turns

    def ends_with_a_reply(self, row: Row, example: range) -> bool:
        """Tell whether an example's last turn is finished, and is not the user's, the system's or a tool's."""
        tokenizer = self.encoded.tokenizer
        ends = [at for at in example if row.input_ids[at] in tokenizer.end_ids]
        if not ends or ends[-1] not in example[-2:]:
            return False
        last_turn = ends[-2] + 1 if ends[1:] else example.start
        header = tokenizer.decode(row.input_ids[last_turn : last_turn + 4])
        return not tokenizer.chat_template or not re.search("(?i)user|system|tool", header)

    @cached_property
    def _is_packed(self) -> bool:
        return any(row.examples for row in self.rows)

    def _labels(self, row: Row) -> list[int]:
        return list((row.labels or ())[row.extents[0].start : row.extents[0].stop])
