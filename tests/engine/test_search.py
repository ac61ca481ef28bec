import pytest

from tests.support import BERT, GPT2, ROBERTA, SMOLLM, loaded
from tokenloupe import TokenloupeError


def test_a_marker_after_a_space_starts_with_another_id():
    found = loaded(GPT2).inspect("### Reply: yes ### Reply: no").find("### Reply:")
    assert found["input_ids"][0] == 21017
    assert [(one["input_ids"][0], one["is_same"], one["position"]) for one in found["matches"]] == [
        (21017, True, 0),
        (44386, False, 4),
    ]
    assert "the space before it" in found["matches"][1]["note"]


@pytest.mark.parametrize("as_ids", [False, True])
def test_a_stop_string_inside_a_token(as_ids):
    result = loaded(GPT2).inspect("🦉 print(total);")
    result = loaded(GPT2).inspect_ids(result.rows[0].input_ids) if as_ids else result
    [match] = result.find(";")["matches"]
    assert (match["input_ids"], match["start"], match["position"]) == ([1776], 14, 6)
    assert "inside 1776" in match["note"]


def test_a_space_that_offsets_leave_out_is_named():
    [match] = loaded(ROBERTA).inspect("a cat").find("cat")["matches"]
    assert "the space before it" in match["note"]


@pytest.mark.parametrize(
    ("settings", "places"),
    [
        ({"padding": "max_length", "max_length": 9, "padding_side": "left"}, [(0, 4), (0, 7)]),
        ({"max_length": 4, "truncation_side": "left"}, [(None, None), (0, 2)]),
        ({"max_length": 4, "return_overflowing_tokens": True}, [(0, 1), (1, 2)]),
    ],
)
def test_positions_follow_padding_truncation_and_windows(settings, places):
    matches = loaded(BERT).inspect("x b c x", **settings).find("x")["matches"]
    assert [(match["row"], match["position"]) for match in matches] == places


def test_a_response_marker_is_found_in_the_rendered_chat():
    result = loaded(SMOLLM).inspect_chat([{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "\nYo"}])
    [match] = result.find("<|im_start|>assistant\n")["matches"]
    assert match["tokens"][0] == "<|im_start|>" and result.rows[0].input_ids[match["position"]] == 1


def test_many_places_are_counted_and_the_first_are_listed():
    found = loaded(BERT).inspect("a " * 300).find("a")
    assert (found["total"], len(found["matches"])) == (300, 50)


@pytest.mark.parametrize("string", ["", None, "\ud83e"])
def test_what_cannot_be_searched_for_is_refused(string):
    with pytest.raises(TokenloupeError):
        loaded(BERT).inspect("a").find(string)
