"""Sort the many shapes of input that transformers takes into samples, and refuse the rest."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.limits import MAX_ROWS, MAX_TEXT_CHARACTERS

TextInput = str | Sequence[str] | Sequence[Sequence[str]]
Source = str | tuple[str, ...]
"""One text, whole or split into words."""
Sample = tuple[Source, ...]
"""One text or a pair."""

SEGMENT_NAMES = ("the text", "the second text")


@dataclass(frozen=True)
class Inputs:
    text: TextInput
    text_pair: TextInput | None
    samples: tuple[Sample, ...]
    is_batch: bool

    def name(self, sample: int, sequence: int) -> str:
        """How a message refers to one of the texts."""
        return SEGMENT_NAMES[sequence] + (f" of row {sample + 1:,}" if self.is_batch else "")


def read_inputs(text: TextInput, text_pair: TextInput | None, *, split_into_words: bool) -> Inputs:
    is_batch = _is_list(text) and (not split_into_words or (len(text) > 0 and _is_list(text[0])))
    if is_batch:
        raw = _batch(text, text_pair, split_into_words)
    else:
        # As in transformers, an empty second text makes a single input no pair, though in a batch it does.
        is_empty = text_pair is None or (isinstance(text_pair, str | list | tuple) and not text_pair)
        raw = [(text,) if is_empty else (text, text_pair)]
    names = Inputs(text, text_pair, (), is_batch).name
    samples = tuple(
        tuple(_source(part, names(index, sequence), split_into_words) for sequence, part in enumerate(parts))
        for index, parts in enumerate(raw)
    )
    return Inputs(text, text_pair, samples, is_batch)


def check_text(text: str, name: str) -> None:
    """Refuse text that is too long, or that the Rust tokenizer cannot take."""
    subject = name[0].upper() + name[1:] if name.startswith("the ") else name
    if len(text) > MAX_TEXT_CHARACTERS:
        raise TokenloupeError(
            f"{subject} has {len(text):,} characters, and the limit is {MAX_TEXT_CHARACTERS:,}. "
            "Shorten it, or split it into rows and audit them as a data set."
        )
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise TokenloupeError(
            f"{subject} has a lone surrogate, U+{ord(text[error.start]):04X}, at character {error.start:,}. "
            "That is half of a character, often left by cutting an emoji or by reading bytes in the wrong encoding, "
            "and no tokenizer can read it. Delete it."
        ) from None


def split_words(text: str) -> list[str]:
    """Split at plain white space only, so that odd spaces reach the tokenizer. text_offsets.js does the same."""
    return re.findall("[^ \t\r\n]+", text)


def _is_list(value: object) -> bool:
    return isinstance(value, list | tuple)


def _batch(texts: Any, pairs: Any, split_into_words: bool) -> list[tuple[Any, ...]]:
    if not texts:
        raise TokenloupeError("The list of texts is empty. Give at least one text.")
    if len(texts) > MAX_ROWS:
        raise TokenloupeError(
            f"There are {len(texts):,} rows, and the limit is {MAX_ROWS:,}. Pass fewer, or audit them as a data set."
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
