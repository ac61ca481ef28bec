"""Count conversations by OpenAI's published rule."""

from collections.abc import Sequence

import numpy as np

from tokenloupe.auditing.counting.bulk_encoder import Method
from tokenloupe.auditing.counting.counter import Counts, RowCounter
from tokenloupe.core.framing import framed
from tokenloupe.core.inputs import ChatInput
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.data.arrays import Strings, strings
from tokenloupe.encoding.chat.encoder import render_chat
from tokenloupe.encoding.chat.estimate import RULE


class EstimateCounter(RowCounter[str]):
    """OpenAI does not say which tokens it trains, so these rows have no labels and no findings about training."""

    is_estimate = True

    def __init__(self, tokenizer: LoadedTokenizer, method: Method) -> None:
        super().__init__(tokenizer.derived(framed), method._replace(uses_tokie=False))

    @property
    def notes(self) -> tuple[str, ...]:
        return (RULE,)

    def prepare(self, given: ChatInput) -> str:
        return render_chat(self.tokenizer, given).text

    def count(self, texts: Sequence[Strings], prepared: Sequence[str], checked_rows: int) -> Counts:
        tokens, words = self.encode_checked(strings(prepared), checked_rows)
        return Counts(np.diff(tokens.ends), [tokens], [words])
