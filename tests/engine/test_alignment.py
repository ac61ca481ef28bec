import os

import pandas as pd
import pytest

from tests.support import BERT, ROBERTA, loaded, shared_data
from tokenloupe import TokenloupeError
from tokenloupe.explaining.alignment import align_answer, align_labels, find_answer

WORDS, LABELS = ["Ask", "puppeteer", "\u200b", "Jo"], ["O", "B-JOB", "O", "B-PER"]


def names(alignment, row=0):
    by_number = {number: name for name, number in alignment.label_ids.items()}
    return [by_number.get(label, label) for label in alignment.labels[row]]


def test_first_pieces_carry_the_labels():
    alignment = align_labels(loaded(BERT), WORDS, LABELS, padding="max_length", max_length=7)
    assert alignment.result.rows[0].word_ids == [None, 0, 1, 1, 3, None, None]
    assert names(alignment) == [-100, "O", "B-JOB", -100, "B-PER", -100, -100]


def test_every_piece_turns_b_into_i():
    assert names(align_labels(loaded(BERT), WORDS, LABELS, every_piece=True))[2:4] == ["B-JOB", "I-JOB"]


def test_a_window_that_opens_inside_a_word_does_not_label_it_again():
    alignment = align_labels(loaded(BERT), WORDS, LABELS, max_length=4, return_overflowing_tokens=True)
    assert names(alignment, 1) == [-100, -100, "B-PER", -100]


def test_numbers_are_their_own_label_ids():
    assert align_labels(loaded(BERT), ["a", "b"], ["7", "0"]).labels == ((-100, 7, 0, -100),)


def test_each_word_needs_a_label():
    with pytest.raises(TokenloupeError, match="2 words and 1 label"):
        align_labels(loaded(BERT), ["a", "b"], ["O"])


def spans(name, context, answer, **settings):
    return align_answer(loaded(name).inspect("who", context, **settings), find_answer(context, answer)[0])


def test_answer_in_each_window_or_why_not():
    windows = {"truncation": "only_second", "max_length": 7, "stride": 1, "return_overflowing_tokens": True}
    found = spans(BERT, "a b c d e f g", "c d", **windows)
    assert [(span.start_token, span.end_token) for span in found] == [(None, None), (3, 4), (None, None)]
    assert "only 1 of the answer's 2" in found[0].note and "outside" in found[2].note


def test_other_reasons_and_caveats():
    assert "Truncation dropped the answer" in spans(BERT, "a b c d", "d", max_length=6)[0].note
    assert "no tokens" in spans(BERT, "a \u200b b", "\u200b")[0].note
    assert "“rainbow”" in spans(BERT, "a rainbow", "rain")[0].note


def test_all_bytes_of_a_split_character_are_in_the_span():
    [span] = spans(ROBERTA, "an 🦉 here", " 🦉")
    assert (span.end_token - span.start_token, span.covered, span.note) == (2, "🦉", "")


@pytest.mark.parametrize(
    ("name", "step"), [("google-bert/bert-base-multilingual-cased", 11), (ROBERTA, 61), ("albert/albert-base-v2", 61)]
)
def test_every_span_found_on_xquad_covers_its_answer(name, step):
    tokenizer, found = loaded(name), 0
    questions = pd.read_parquet(shared_data("xquad/xquad.parquet"))[:: 1 if os.environ.get("ALL_OF_XQUAD") else step]
    windows = {"truncation": "only_second", "max_length": 512, "stride": 128, "return_overflowing_tokens": True}
    for one in questions.itertuples():
        start, end = one.answer_start, one.answer_start + len(one.answer)
        result = tokenizer.inspect(one.question[:100], one.context, **windows)
        present = [span for span in align_answer(result, (start, end)) if span.start_token is not None]
        found += bool(present)
        for span in present:
            offsets = result.rows[span.row].offset_mapping
            missed = one.context[start : offsets[span.start_token][0]] + one.context[offsets[span.end_token][1] : end]
            assert not tokenizer.inspect(missed.strip(), add_special_tokens=False).rows[0].input_ids, one
    assert found > 0.97 * len(questions)
