"""Word labels and answer spans, carried over to tokens."""

import streamlit as st

from components.widgets import notices
from components.widgets.chips import Chip, Line, chip_lines
from components.widgets.live_text import live_text
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.inputs import split_words
from tokenloupe.core.pieces import show_characters
from tokenloupe.core.rows import Row
from tokenloupe.core.wording import quoted
from tokenloupe.encoding.result import Encoded
from tokenloupe.explaining.alignment import AnswerSpan, LabelAlignment, align_answer, align_labels, find_answer
from tokenloupe.explaining.pasted import IGNORED_LABEL
from tokenloupe.findings import find

_MOST_ROWS = 50
_MOST_CHIPS = 300
_CONTEXT_TOKENS = 6


def align_tab(result: Encoded) -> None:
    task = st.segmented_control(
        "Task",
        ["Word labels (NER)", "Answer span (QA)"],
        default="Word labels (NER)",
        required=True,
        key="align_task",
        label_visibility="collapsed",
    )
    if task == "Word labels (NER)":
        _word_labels(result)
    else:
        _answer_span(result)


def show_labels(alignment: LabelAlignment, *, key: str) -> None:
    names = {number: name for name, number in alignment.label_ids.items()}
    lines = []
    for index, (row, labels) in enumerate(zip(alignment.result.rows[:_MOST_ROWS], alignment.labels, strict=False)):
        chips = [
            Chip(
                show_characters(token),
                "kept" if label == IGNORED_LABEL else "focus",
                [str(word), names.get(label, str(label))],
            )
            for token, word, label in zip(row.tokens[:_MOST_CHIPS], row.word_ids or (), labels, strict=False)
        ]
        lines.append(Line(chips, f"Window {index + 1}" if len(alignment.labels) > 1 else ""))
    st.caption("Under each token: its word ID, then its label. The loss ignores -100.")
    chip_lines(lines, key=key)


def show_answer(result: Encoded, spans: list[AnswerSpan], *, key: str) -> None:
    found_first = sorted(spans, key=lambda span: span.start_token is None)[:_MOST_ROWS]
    if len(spans) > _MOST_ROWS:
        st.caption(f"These are {_MOST_ROWS} of {len(spans):,} windows, among them those with the answer.")
    lines = [
        _answer_line(result.rows[span.row], span, len(spans) > 1) for span in sorted(found_first, key=lambda s: s.row)
    ]
    chip_lines(lines, key=key)


def _word_labels(result: Encoded) -> None:
    left, right = st.columns(2)
    with left:
        words = live_text("Words", key="ner_words", initial="Otters visit Reykjavik in Iceland", rows=2)
    with right:
        labels = live_text("Labels, one for each word", key="ner_labels", initial="O O B-LOC O B-LOC", rows=2)
    every_piece = st.toggle("Label every piece of a word", help="Otherwise only a word's first piece has its label.")
    settings = result.settings.changed()
    if settings.get("truncation") == "only_second":
        settings["truncation"] = True
    alignment = align_labels(result.tokenizer, split_words(words), labels.split(), every_piece=every_piece, **settings)
    show_labels(alignment, key="aligned_labels")
    notices.findings(find(alignment.result), key="label_findings")
    lines = [f"label2id = {alignment.label_ids}"]
    for row, aligned in zip(alignment.result.rows[:_MOST_ROWS], alignment.labels, strict=False):
        lines += [f"word_ids = {row.word_ids}", f"labels = {list(aligned)}"]
    st.code("\n".join(lines), language="python", wrap_lines=True)


def _answer_span(result: Encoded) -> None:
    if len(result.segments) < 2:
        st.caption("Put a question in **Text** and its context in **Second text**, then choose the answer here.")
        return
    answer = live_text("Answer", key="qa_answer", placeholder="Copy the answer from the second text", rows=1)
    if not answer.strip():
        return
    places = find_answer(result.segments[1].text, answer)
    if not places:
        raise TokenloupeError(f"{quoted(answer)} is not in the second text. Copy it exactly, letter case included.")
    occurrence = (
        st.number_input(f"Which of its {len(places):,} places?", 1, len(places), width=220) if places[1:] else 1
    )
    start, end = places[occurrence - 1]
    st.caption(f"The answer is characters {start:,}–{end:,} of the second text. Under each token is its position.")
    show_answer(result, align_answer(result, (start, end)), key="aligned_answer")


def _answer_line(row: Row, span: AnswerSpan, is_window: bool) -> Line:
    label = f"Window {span.row + 1:,}" if is_window else "Span"
    if span.start_token is None or span.end_token is None:
        return Line([], label, "no span", span.note)
    shown = range(len(row))[max(span.start_token - _CONTEXT_TOKENS, 0) : span.end_token + 1 + _CONTEXT_TOKENS]
    chips = [
        Chip(
            show_characters(row.tokens[at]), "focus" if span.start_token <= at <= span.end_token else "faint", [str(at)]
        )
        for at in shown[:_MOST_CHIPS]
    ]
    return Line(chips, label, f"start {span.start_token}, end {span.end_token}", span.note)
