"""Carry labels on words (NER) and answers in characters (QA) over to tokens."""

from collections.abc import Sequence
from dataclasses import dataclass

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.rows import Row, Span
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import count, quoted
from tokenloupe.encoding import encode
from tokenloupe.encoding.result import Encoded
from tokenloupe.explaining.pasted import IGNORED_LABEL


@dataclass(frozen=True)
class LabelAlignment:
    result: Encoded
    label_ids: dict[str, int]
    labels: tuple[tuple[int, ...], ...]
    """For each row, a label ID or -100 for each token."""


@dataclass(frozen=True)
class AnswerSpan:
    row: int
    start_token: int | None
    end_token: int | None
    """Inclusive, as question-answering models take it."""
    covered: str
    """The source text of those tokens."""
    note: str
    """Why there is no span, or why it is not quite the answer."""


def align_labels(
    tokenizer: LoadedTokenizer,
    words: Sequence[str],
    labels: Sequence[str],
    *,
    every_piece: bool = False,
    **settings: object,
) -> LabelAlignment:
    """A word's first piece gets its label. Special tokens and padding get -100, and so do later pieces unless
    `every_piece` is set: then they get the label too, with B- turned to I-."""
    _require_offsets(tokenizer)
    if len(words) != len(labels):
        raise TokenloupeError(
            f"There are {count(len(words), 'word')} and {count(len(labels), 'label')}. Give each word one label."
        )
    result = encode(tokenizer, list(words), None, **settings | {"is_split_into_words": True})
    inner = ["I-" + label[2:] if label.startswith("B-") else label for label in labels]
    label_ids = _number_labels([*labels, *inner])

    def row_labels(row: Row) -> tuple[int, ...]:
        aligned = []
        previous = None
        for word, span in zip(row.word_ids or (), row.offset_mapping or (), strict=True):
            if word is None:
                aligned.append(IGNORED_LABEL)
            # A window can open in the middle of a word, and that piece is not the word's first.
            elif word != previous and span[0] <= first_offsets[word]:
                aligned.append(label_ids[labels[word]])
            else:
                aligned.append(label_ids[inner[word]] if every_piece else IGNORED_LABEL)
            previous = word
        return tuple(aligned)

    segment = result.segments[0]
    pieces = zip(segment.word_ids or (), segment.offset_mapping or (), strict=True)
    first_offsets = {word: span[0] for word, span in reversed(list(pieces))}
    return LabelAlignment(result, label_ids, tuple(map(row_labels, result.rows)))


def find_answer(context: str, answer: str) -> list[Span]:
    """Every place where the answer stands in the context."""
    places = []
    start = context.find(answer) if answer else -1
    while start >= 0:
        places.append((start, start + len(answer)))
        start = context.find(answer, start + 1)
    return places


def align_answer(result: Encoded, answer: Span) -> list[AnswerSpan]:
    """The tokens of an answer, given as characters of the second text, in each window."""
    _require_offsets(result.tokenizer)
    if len(result.inputs.samples[0]) < 2:
        raise TokenloupeError("There is no second text. Put the question in the first and the context in the second.")
    segment = result.segment(0, 1)
    written = segment.text[slice(*answer)]
    start, end = answer[0] + len(written) - len(written.lstrip()), answer[0] + len(written.rstrip())

    def overlaps(span: Span, token: str) -> bool:
        # A lone ▁ borrows the offsets of the character after it.
        return span[0] < end and start < span[1] and token != "▁"

    needed = sum(map(overlaps, segment.spans or (), segment.tokens))
    found = []
    for index, row in enumerate(result.rows):
        if row.sample:
            break
        columns = zip(row.sequence_ids or (), row.offset_mapping or (), row.word_ids or (), strict=True)
        spans = {at: segment.locate(span, word) for at, (owner, span, word) in enumerate(columns) if owner == 1}
        hits = [at for at, span in spans.items() if overlaps(span, row.tokens[at])]
        if not needed or len(hits) < needed:
            found.append(AnswerSpan(index, None, None, "", _absence(row, len(hits), needed)))
            continue
        first, last = spans[hits[0]][0], spans[hits[-1]][1]
        covered, note = segment.text[first:last], ""
        if first > start or last < end:
            note = f"The tokenizer drops characters at the answer's edge, so the span reads {quoted(covered)}."
        elif covered.strip() != written.strip():
            note = f"The answer starts or ends inside a token, so the span reads {quoted(covered)}."
        found.append(AnswerSpan(index, hits[0], hits[-1], covered, note))
    return found


def _absence(row: Row, present: int, needed: int) -> str:
    if not needed:
        return "The answer has no tokens: it is white space, or characters that the tokenizer drops."
    if row.dropped:
        return f"Truncation dropped {'part of ' * bool(present)}the answer. Raise max_length, or keep windows."
    if present:
        return f"This window holds only {present:,} of the answer's {needed:,} tokens. A larger stride would help."
    return "The answer lies outside this window."


def _number_labels(labels: Sequence[str]) -> dict[str, int]:
    """Numbers stand for themselves. Names are numbered with O first, then by entity."""
    if all(label.removeprefix("-").isdecimal() and len(label) < 10 for label in labels):
        return {label: int(label) for label in labels}
    names = sorted(set(labels), key=lambda label: (label != "O", label[2:], label))
    return {name: number for number, name in enumerate(names)}


def _require_offsets(tokenizer: LoadedTokenizer) -> None:
    if not tokenizer.has_backend:
        raise TokenloupeError(
            f"{tokenizer.name} has no Rust backend, so it gives no offsets or word IDs to align with. "
            "Pick a checkpoint that has a tokenizer.json."
        )
