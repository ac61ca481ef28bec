"""Word labels and answer spans, for the pages that have not moved to `WordsInput` and `PairInput`."""

from collections.abc import Sequence
from dataclasses import dataclass

from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.encoding import encode
from tokenloupe.encoding.pairs import AnswerSpan, align_answer, find_answer
from tokenloupe.encoding.result import Encoded
from tokenloupe.encoding.words import with_word_labels

__all__ = ["AnswerSpan", "LabelAlignment", "align_answer", "align_labels", "find_answer"]


@dataclass(frozen=True)
class LabelAlignment:
    result: Encoded
    label_ids: dict[str, int]
    labels: tuple[tuple[int, ...], ...]


def align_labels(
    tokenizer: LoadedTokenizer,
    words: Sequence[str],
    labels: Sequence[str],
    *,
    every_piece: bool = False,
    **settings: object,
) -> LabelAlignment:
    encoded = encode(tokenizer, list(words), None, **settings | {"is_split_into_words": True})
    result = with_word_labels(encoded, labels, every_piece)
    label_ids = {name: number for number, name in result.label_names.items()}
    return LabelAlignment(result, label_ids, tuple(tuple(row.labels or ()) for row in result.rows))
