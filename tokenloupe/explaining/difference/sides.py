"""One of the two results in a comparison, reduced to what the comparison reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from tokenloupe.core.pieces import piece_of
from tokenloupe.core.rows import Row
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import quoted
from tokenloupe.encoding.chat.messages import texts_of
from tokenloupe.encoding.result import Encoded


@dataclass(frozen=True)
class Side:
    name: str
    """How a sentence refers to it, such as "the first"."""
    result: Encoded

    @property
    def subject(self) -> str:
        """The name at the start of a sentence. A checkpoint's name keeps its own letter case."""
        return self.name[0].upper() + self.name[1:] if self.name.startswith("the ") else self.name

    @property
    def tokenizer(self) -> LoadedTokenizer:
        return self.result.tokenizer

    @property
    def rows(self) -> Sequence[Row]:
        return self.result.rows

    @cached_property
    def tokens(self) -> int:
        return sum(map(len, self.rows))

    @cached_property
    def texts(self) -> list[str]:
        """What the user wrote. For a conversation, that is the messages without the template's own text."""
        results = self.result.sides if self.result.is_preference_pair else [self.result]
        if chats := [one.chat for one in results if one.chat]:
            return [text for chat in chats for message in chat.conversation.messages for text in texts_of(message)]
        return [segment.text for segment in self.result.segments]

    @cached_property
    def text_ids(self) -> list[int]:
        """The IDs of the texts, before any were cut and without the special tokens that the tokenizer adds."""
        return list(chain.from_iterable(segment.input_ids for segment in self.result.segments))

    def piece(self, token_id: int) -> str:
        """A token as people read it, such as "␣was"."""
        if not self.tokenizer.has_id(token_id):
            return f"ID {token_id}"
        piece = piece_of(self.tokenizer, token_id)
        return piece.marker + piece.label

    def spell(self, ids: Sequence[int], limit: int = 6) -> str:
        """For example “token” + “##isation”."""
        more = [f"{len(ids) - limit:,} more"] if len(ids) > limit else []
        return " + ".join([*(quoted(self.piece(one)) for one in ids[:limit]), *more]) or "nothing"


def share_a_vocabulary(first: Side, second: Side) -> bool:
    """Whether each ID in the two results stands for the same entry under both tokenizers."""
    if first.tokenizer is second.tokenizer:
        return True
    used = {token_id for side in (first, second) for row in side.rows for token_id in row.input_ids}
    ours, theirs = first.tokenizer, second.tokenizer
    in_both = [one for one in used if ours.has_id(one) and theirs.has_id(one)]
    return bool(in_both) and all(ours.id_to_token(one) == theirs.id_to_token(one) for one in in_both)
