"""The summary's numbers are those of the rows, for every kind of input."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import BERT, BERT_CASED, GPT2, ROBERTA, SMOLLM, T5, cases, loaded, reference, texts

WORDS = st.lists(st.sampled_from(["the", "puppeteer", "Ouagadougou", "ran", "42", "don't"]), min_size=1, max_size=12)
SENTENCES = WORDS.map(" ".join)


def said(result, pattern):
    """The numbers in the part of the summary that matches a pattern in which # is a number."""
    assert 1 <= len(result.summary) <= 3 and all(sentence.endswith(".") for sentence in result.summary)
    found = re.search(pattern.replace("#", "([0-9,]*[0-9])"), " ".join(result.summary))
    return found and [int(number.replace(",", "")) for number in found.groups()]


def trained(result):
    return sum(label != -100 for row in result.rows for label in row.labels)


@pytest.mark.slow
@pytest.mark.parametrize("name", [BERT, ROBERTA, T5])
@given(batch=st.lists(SENTENCES, min_size=1, max_size=3), length=st.integers(4, 20), windows=st.booleans())
def test_counts_of_words_cuts_windows_and_padding(name, batch, length, windows):
    settings = {"truncation": True, "max_length": length, "padding": True, "return_overflowing_tokens": windows}
    result, expected = loaded(name).inspect(batch, **settings), reference(name)(batch, **settings)
    pieces = [len(ids) for ids in reference(name)(batch, add_special_tokens=False)["input_ids"]]
    assert said(result, "# words? .*?became # piece") == [len(" ".join(batch).split()), sum(pieces)]
    padding = sum(mask.count(0) for mask in expected["attention_mask"])
    assert said(result, "[Pp]adding adds # position") == ([padding] if padding else None)
    rows, room = len(expected["input_ids"]), length - reference(name).num_special_tokens_to_add()
    assert said(result, "# inputs? became # rows") == ([len(batch), rows] if rows > len(batch) else None)
    lost = 0 if windows else sum(max(own - room, 0) for own in pieces)
    assert said(result, "cut # token") == ([lost] if lost else None)


@given(words=WORDS)
def test_the_word_that_split_most(words):
    result = loaded(BERT_CASED).inspect(" ".join(words))
    most = max(len(reference(BERT_CASED).tokenize(word)) for word in words)
    assert said(result, "into #") == ([most] if most > 1 else None)


@given(question=SENTENCES, reply=SENTENCES)
def test_counts_of_a_chat_and_a_completion(question, reply):
    def length(text):
        return len(reference(SMOLLM).tokenize(text))

    chat = loaded(SMOLLM).inspect_chat([{"role": "user", "content": question}, {"role": "assistant", "content": reply}])
    total, own = len(chat.rows[0]), length(question) + length(reply)
    assert said(chat, "# tokens: # are your 2 messages and # are") == [total, own, total - own]
    assert said(chat, "# of # tokens are trained") == [trained(chat), total]
    completion = loaded(SMOLLM).inspect_completion(question, " " + reply, trainer="trl")
    assert said(completion, "prompt is # tokens? and the completion #") == [length(question), length(" " + reply)]
    assert said(completion, "# of # tokens are trained") == [trained(completion), len(completion.rows[0])]


@pytest.mark.parametrize(
    "case", [case for case in cases("batches") if case.get("objective") == "causal"], ids=lambda case: case["name"]
)
def test_counts_of_a_batch(case):
    result = loaded(case["checkpoint"]).inspect_ids(*case["args"])
    assert said(result, "# of # tokens are trained")[0] == trained(result)


@pytest.mark.parametrize("name", [BERT, GPT2, T5])
@given(text=texts, second=texts)
def test_any_text_has_a_summary_that_prints(name, text, second):
    for result in (loaded(name).inspect(text, second), loaded(name).inspect_completion(text, second)):
        assert 1 <= len(result.summary) <= 3 and all(map(str.isprintable, result.summary))


def test_a_server_counts_the_template():
    result = loaded(SMOLLM).inspect_chat([{"role": "user", "content": "How tall is a giraffe?"}], None, True)
    assert result.to_dict()["summary"] == [
        "36 tokens: 6 are your message and 30 are the template's.",
        "A chat server counts all 36.",
    ]


def test_one_mask_stands_for_one_piece():
    assert "One [MASK] stands for one piece" in loaded(BERT).inspect("Ouagadougou is [MASK].").summary[1]


def test_a_script_without_spaces_is_counted_in_characters():
    assert loaded(BERT).inspect("我爱北京").summary[0].startswith("4 characters became 4 pieces")
