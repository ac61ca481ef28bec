"""`inspect` takes an answer or word labels, and its snippet gives the same positions and labels."""

import numpy as np
import pytest

from tests.support import BERT, BERT_CASED, ROBERTA, T5, loaded
from tokenloupe import TokenloupeError

CONTEXT = "Late in the autumn the old elm by the 🦉 mill fell across the lane to Ouagadougou."
WINDOWS = {"max_length": 18, "stride": 3, "truncation": "only_second", "return_overflowing_tokens": True}


def run(result):
    exec(result.snippet, scope := {})
    return scope["encoding"]


def test_the_code_finds_an_answers_positions():
    result = loaded(BERT).inspect("What fell?", "The old elm fell.", answer="old elm")
    encoding = run(result)
    assert (encoding["start_positions"], encoding["end_positions"]) == (
        6,
        7,
    ) and "char_to_token(start" in result.snippet
    assert "start_positions" not in loaded(BERT).inspect("What fell?", "The elm.", answer="oak").snippet


@pytest.mark.slow
@pytest.mark.parametrize("checkpoint", [BERT, ROBERTA, T5])
@pytest.mark.parametrize("answer", ["old elm", " the 🦉", "Ouagadougou.", "gadou", "Late in the autumn the old"])
def test_the_code_gives_each_window_its_own_positions(checkpoint, answer):
    result = loaded(checkpoint).inspect("What fell?", CONTEXT, answer=answer, **WINDOWS)
    marked = [[at for at, role in enumerate(row.roles) if role == "answer"] or [0] for row in result.rows]
    encoding = run(result)
    assert len(marked) > 1
    assert (encoding["start_positions"], encoding["end_positions"]) == (
        [at[0] for at in marked],
        [at[-1] for at in marked],
    )


@pytest.mark.parametrize(
    ("words", "labels"),
    [(["Zbigniew", "left"], [3, 0]), ("Zbigniew left", "3 0"), (np.array(["Zbigniew", "left"]), np.array([3, 0]))],
)
def test_labels_go_to_each_words_first_piece(words, labels):
    result = loaded(BERT_CASED).inspect(words, labels=labels)
    assert result.rows[0].labels == run(result)["labels"] == [-100, 3, -100, -100, -100, 0, -100]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"text": "a", "answer": "a"}, "second text"),
        ({"text": "a", "text_pair": "b", "answer": 1}, "as strings"),
        ({"text": "a", "text_pair": "b", "answer": "b", "labels": [0]}, "Leave one out"),
        ({"text": "a", "labels": 3}, "as a list"),
        ({"text": ["a", "b"], "labels": [0]}, "2 words and 1 label"),
        ({"text": [["a"], ["b"]], "labels": [[0], [1]]}, "one sentence"),
    ],
)
def test_what_cannot_work_is_refused(arguments, words):
    with pytest.raises(TokenloupeError, match=words):
        loaded(BERT).inspect(**arguments)
