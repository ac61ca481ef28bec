import os

import pandas as pd
import pytest

from tests.support import BERT, ROBERTA, loaded, shared_data
from tokenloupe import TokenloupeError
from tokenloupe.core.inputs import PairInput, WordsInput
from tokenloupe.core.rows import BoxSpan
from tokenloupe.core.settings import Settings
from tokenloupe.encoding import encode_input
from tokenloupe.encoding.pairs import align_answer, find_answer
from tokenloupe.encoding.snippet import write_snippet

WORDS, LABELS = ["Ask", "puppeteer", "\u200b", "Jo"], ["O", "B-JOB", "O", "B-PER"]


def labelled(words, labels, every_piece=False, **settings):
    return encode_input(loaded(BERT), WordsInput(words, labels, every_piece), Settings(**settings))


def names(result, row=0):
    return [result.label_names.get(label, label) for label in result.rows[row].labels]


def test_first_pieces_carry_the_labels():
    result = labelled(WORDS, LABELS, padding="max_length", max_length=7)
    assert result.rows[0].word_ids == [None, 0, 1, 1, 3, None, None]
    assert names(result) == [-100, "O", "B-JOB", -100, "B-PER", -100, -100]


def test_every_piece_turns_b_into_i():
    assert names(labelled(WORDS, LABELS, every_piece=True))[2:4] == ["B-JOB", "I-JOB"]


def test_a_window_that_opens_inside_a_word_does_not_label_it_again():
    assert names(labelled(WORDS, LABELS, max_length=4, return_overflowing_tokens=True), 1) == [
        -100,
        -100,
        "B-PER",
        -100,
    ]


@pytest.mark.parametrize(
    "labels", ["7 0 -100", "[7, 0, -100]", "7,0,\u2212100,", "labels = tensor([7, 0, -100])", [7, 0, -100]]
)
def test_numbers_are_their_own_label_ids(labels):
    assert labelled("a b c", labels).rows[0].labels == [-100, 7, 0, -100, -100]


@pytest.mark.parametrize("labels", ["B-PER, O, O, -100", "['B-PER', 'O', \"O\", -100]", "B-PER\r\nO\r\nO\r\n-100\r\n"])
@pytest.mark.parametrize("words", ["Jo , [ b", "['Jo', ',', '[', 'b']", 'words = ["Jo", ",", "[", "b"]\n'])
def test_words_and_labels_as_people_type_them(words, labels):
    result = labelled(words, labels)
    assert result.rows[0].tokens[1:-1] == ["jo", ",", "[", "b"] and names(result)[1:-1] == ["B-PER", "O", "O", -100]
    assert result.box_span(0, 0, 2) == BoxSpan("text", 0, words.index("Jo"), words.index("Jo") + 2)


def test_a_data_sets_record_brings_its_labels():
    result = labelled('{"id": "0", "tokens": ["a", "b"], "ner_tags": [3, 0]}', "")
    assert (result.rows[0].labels, result.remarks) == ([-100, 3, 0, -100], ("Not read: “id”.",))


@pytest.mark.parametrize(
    ("words", "labels", "message"),
    [("a b", "O", "2 words and 1 label"), ("a b", "0 B-PER", "the letter O"), ("['a', 'b", "", "line 1")],
)
def test_words_and_labels_that_do_not_fit_are_refused(words, labels, message):
    with pytest.raises(TokenloupeError, match=message):
        labelled(words, labels)


@pytest.mark.parametrize("settings", [{}, {"every_piece": True}, {"max_length": 4, "truncation_side": "left"}])
def test_the_snippet_gives_the_word_labels(settings):
    result, scope = labelled(WORDS, LABELS, **settings), {}
    exec(write_snippet(result), scope)
    assert scope["encoding"]["labels"] == result.rows[0].labels


def test_an_answer_marks_its_tokens_at_the_chosen_place():
    result = encode_input(loaded(BERT), PairInput("who", "a b c a b", "a b", occurrence=1), Settings())
    assert [at for at, role in enumerate(result.rows[0].roles) if role] == [6, 7]
    assert "start position 6, end position 7" in result.remarks[0]
    assert "is not in the second" in encode_input(loaded(BERT), PairInput("who", "a", "z"), Settings()).remarks[0]


def test_a_pairs_layout_is_explained_where_it_is_not_berts():
    [remark] = loaded(ROBERTA).inspect("a", "b").remarks
    assert "<s> A </s> </s> B </s>" in remark and "no segment IDs" in remark
    assert not loaded(BERT).inspect("a", "b").remarks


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


@pytest.mark.slow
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


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("['EU' 'rejects'\n \"it's\"]", "[B-ORG O O]"),
        ("EU B-ORG\nrejects O\nit's O", None),
        ("-DOCSTART- -X- O\r\n\r\nEU\tNNP\tB-ORG\r\nrejects\tVBZ\tO\r\nit's\tPRP\tO\r\n", None),
    ],
)
def test_a_printed_array_and_conll_lines_read_like_plain_words(text, labels):
    plain, pasted = WordsInput("EU rejects it's", "B-ORG O O"), WordsInput(text, labels)
    assert encode_input(loaded(BERT), pasted, Settings()).rows == encode_input(loaded(BERT), plain, Settings()).rows


@pytest.mark.parametrize(
    ("words", "labels"),
    [
        ("['New' 'York']", "[1 2]"),
        ("array(['New', 'York'], dtype=object)", "array([1, 2], dtype=int32)"),
        ("x = ['New'\n 'York']", "y = [np.int64(1), np.int64(2)]"),
        ("[np.str_('New'), np.str_('York')]", "tensor([[1, 2]])"),
        ("[['New', 'York']]", [[1, 2]]),
        ("{'tokens': array(['New', 'York'], dtype='<U4'), 'ner_tags': array([1, 2])}", None),
    ],
)
def test_words_and_labels_as_numpy_prints_them(words, labels):
    [row] = encode_input(loaded(BERT), WordsInput(words, labels), Settings()).rows
    assert (row.tokens, row.labels) == (["[CLS]", "new", "york", "[SEP]"], [-100, 1, 2, -100])
