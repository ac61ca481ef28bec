"""The labels of two common tasks: a class for each word, as in NER, and an answer's span, as in question answering."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from itertools import pairwise

from tokenloupe.core.rows import IGNORED_LABEL, Row
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import count
from tokenloupe.encoding.result import Encoded
from tokenloupe.findings.fault import BareRow, Case, Fault, labelled_sequence, token_roles
from tokenloupe.findings.finding import Finding, Rule
from tokenloupe.findings.places import cells_of, named, verb, within


class WordLabels(Enum):
    """How the labels of words fail to fit the pieces."""

    ONE_FOR_EACH_WORD = auto()
    ON_SPECIAL_TOKEN = auto()


class Answer(Enum):
    """Where an answer's span is misplaced."""

    OUTSIDE = auto()
    REVERSED = auto()
    IN_QUESTION = auto()


def word_label_faults(tokenizer: LoadedTokenizer, row: BareRow, labels: Sequence[int]) -> Iterator[Fault]:
    """Find labels that were never carried over from words to pieces. They stop early, or sit on special tokens."""
    tokens = tokenizer.derived(token_roles)
    ids, _, text = labelled_sequence(tokens, row)
    if labels.count(IGNORED_LABEL) == len(labels) and not row.examples:
        return
    labelled = [at for at in text if labels[at] != IGNORED_LABEL]
    on_special = [at for at in labelled if ids[at] in tokens.opening or ids[at] in tokens.ending]
    rest = text[len(labelled) :]
    if rest and labelled == list(text[: len(labelled)]):
        starts_word = (tokenizer.id_to_token(ids[at]).startswith(("Ġ", "▁")) for at in rest)
        if on_special or any(starts_word):
            yield Fault("word-labels-misaligned", WordLabels.ONE_FOR_EACH_WORD, labelled)
    elif on_special:
        yield Fault("word-labels-misaligned", WordLabels.ON_SPECIAL_TOKEN, on_special)


def word_labels_misaligned(encoded: Encoded, cases: list[Case]) -> Finding:
    _, row, fault = cases[0]
    if fault.cause is WordLabels.ONE_FOR_EACH_WORD:
        headline = f"The labels{within(encoded, cases)} count words, not pieces."
        detail = (
            f"There {'is' if len(fault.positions) == 1 else 'are'} {count(len(fault.positions), 'label')} for "
            f"{count(len(row) - row.padding, 'token')}, so they fall on the wrong tokens."
        )
    else:
        headline = f"A label stands on {row.tokens[fault.positions[0]]}{within(encoded, cases)}."
        detail = "Special tokens belong to no word, so they should get -100."
    advice = "Use word_ids() to give each word's label to its first piece."
    return Finding("word-labels-misaligned", headline, f"{detail} {advice}", cells=cells_of(encoded, cases, "labels"))


def answer_faults(tokenizer: LoadedTokenizer, row: Row, text: range) -> Iterator[Fault]:
    start, end = row.row_values["start_positions"], row.row_values["end_positions"]
    inside = [at for at in (start, end) if 0 <= at < len(row)]
    if start == end and (start == 0 or (inside and row.input_ids[start] == tokenizer.special_id("cls"))):
        return  # There is no answer.
    if start not in text or end not in text:
        yield Fault("answer-misplaced", Answer.OUTSIDE, inside)
    elif end < start:
        yield Fault("answer-misplaced", Answer.REVERSED, inside)
    elif start in _question(tokenizer, row, text):
        yield Fault("answer-misplaced", Answer.IN_QUESTION, inside)


def _question(tokenizer: LoadedTokenizer, row: Row, text: range) -> range:
    """Return the positions of the question. They are empty if the context seems to come first, as in some scripts."""
    separators = [at for at in text if row.input_ids[at] == tokenizer.special_id("sep")]
    parts = [range(start + 1, stop) for start, stop in pairwise([text.start - 1, *separators]) if stop > start + 1]
    if len(parts) != 2:
        return range(0)
    first_asks, second_asks = (row.tokens[part[-1]].endswith(("?", "？", "؟")) for part in parts)
    is_first = first_asks if first_asks != second_asks else len(parts[0]) < len(parts[1])
    return range(text.start, parts[1].start) if is_first else range(0)


def answer_misplaced(encoded: Encoded, cases: list[Case]) -> Finding:
    _, row, fault = cases[0]
    assert isinstance(fault.cause, Answer)
    problem, advice = {
        Answer.OUTSIDE: (
            "lies outside its text",
            "Give positions of tokens, not of characters, and 0 for an answer that was cut.",
        ),
        Answer.REVERSED: ("ends before it starts", "The end is the position of the answer's last token."),
        Answer.IN_QUESTION: (
            "lies in the question",
            "Look the characters up in the second text: char_to_token(i, sequence_index=1).",
        ),
    }[fault.cause]
    also = (
        f" {named(encoded, cases[1:]).capitalize()} {verb(cases[1:], 'has', 'have')} a misplaced one too."
        if cases[1:]
        else ""
    )
    return Finding(
        "answer-misplaced",
        f"The answer{within(encoded, cases[:1])} {problem}.",
        f"It runs from position {row.row_values['start_positions']:,} to {row.row_values['end_positions']:,} of "
        f"{count(len(row) - row.padding, 'token')}.{also} {advice}",
        cells=cells_of(encoded, cases, "input_ids"),
    )


RULES = {
    "word-labels-misaligned": Rule("warning", "Word labels do not fit the pieces", explain=word_labels_misaligned),
    "answer-misplaced": Rule("error", "The answer is misplaced", explain=answer_misplaced),
}
