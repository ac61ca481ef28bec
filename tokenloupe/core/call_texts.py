"""Sort the texts of a call into samples, as transformers does. A sample is one text, or one pair of texts."""

from dataclasses import dataclass
from typing import Any

from tokenloupe.core.errors import LimitError, TokenloupeError
from tokenloupe.core.inputs import SEGMENT_NAMES, Sample, Source, Texts, check_text
from tokenloupe.core.limits import MAX_CALL_CHARACTERS, MAX_ROWS


@dataclass(frozen=True)
class CallTexts:
    """The `text` and `text_pair` of one call to the tokenizer."""

    text: Texts
    text_pair: Texts | None
    samples: tuple[Sample, ...]
    is_batch: bool
    names: tuple[str, ...] = SEGMENT_NAMES

    def name(self, sample: int, sequence: int) -> str:
        """Name one of the texts for a message, as in "the second text of row 3"."""
        name = self.names[sequence] if sequence < len(self.names) else SEGMENT_NAMES[sequence]
        return f"{name} of row {sample + 1:,}" if self.is_batch else name


def read_call_texts(
    text: Texts, text_pair: Texts | None, *, split_into_words: bool = False, names: tuple[str, ...] = SEGMENT_NAMES
) -> CallTexts:
    """Sort the many shapes that transformers takes into samples, and refuse the rest."""
    is_batch = _is_list(text) and (not split_into_words or (len(text) > 0 and _is_list(text[0])))
    if is_batch:
        raw = _batch(text, text_pair, split_into_words)
    else:
        # As in transformers, an empty second text is ignored in a single call, but makes a pair in a batch.
        is_empty = text_pair is None or (isinstance(text_pair, str | list | tuple) and not text_pair)
        raw = [(text,) if is_empty else (text, text_pair)]
    name = CallTexts(text, text_pair, (), is_batch, names).name
    samples = tuple(
        tuple(_source(part, name(index, sequence), split_into_words) for sequence, part in enumerate(parts))
        for index, parts in enumerate(raw)
    )
    characters = sum(len(source) for sample in samples for source in sample if isinstance(source, str))
    characters += sum(sum(map(len, source)) for sample in samples for source in sample if isinstance(source, tuple))
    if characters > MAX_CALL_CHARACTERS:
        raise LimitError(
            f"The texts have {characters:,} characters together, and the limit is {MAX_CALL_CHARACTERS:,}.",
            "Pass fewer, or audit them as a data set.",
        )
    return CallTexts(text, text_pair, samples, is_batch, names)


def _is_list(value: object) -> bool:
    return isinstance(value, list | tuple)


def _batch(texts: Any, pairs: Any, split_into_words: bool) -> list[tuple[Any, ...]]:
    if not texts:
        raise TokenloupeError("The list of texts is empty.", "Give at least one text.")
    if len(texts) > MAX_ROWS:
        raise LimitError(
            f"There are {len(texts):,} rows, and the limit is {MAX_ROWS:,}.", "Pass fewer, or audit them as a data set."
        )
    if pairs is None:
        return [tuple(row) if _is_pair(row, split_into_words) else (row,) for row in texts]
    if not _is_list(pairs) or len(pairs) != len(texts):
        raise TokenloupeError(f"text is a list of {len(texts):,}, so text_pair must be a list of {len(texts):,} too.")
    return list(zip(texts, pairs, strict=True))


def _is_pair(row: Any, split_into_words: bool) -> bool:
    return _is_list(row) and len(row) == 2 and (not split_into_words or _is_list(row[0]))


def _source(part: Any, name: str, split_into_words: bool) -> Source:
    if split_into_words:
        if not _is_list(part) or not all(isinstance(word, str) for word in part):
            raise TokenloupeError(
                f"With is_split_into_words, {name} must be a list of strings, such as ['New', 'York']."
            )
        check_text("".join(part), name)
        return tuple(part)
    if not isinstance(part, str):
        hint = " For a list of words, set is_split_into_words=True." if _is_list(part) else ""
        raise TokenloupeError(f"Give {name} as a string, not as {type(part).__name__}.{hint}")
    check_text(part, name)
    return part
