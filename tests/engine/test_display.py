import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.engine.test_equals_transformers import calls
from tests.support import ALBERT, BERT, GPT2, ROBERTA, SMOLLM, T5, accepted, loaded
from tokenloupe.core.pieces import read_piece
from tokenloupe.rendering.marks import overlap
from tokenloupe.rendering.table import id_table, id_table_csv
from tokenloupe.rendering.tally import shares
from tokenloupe.rendering.view_model import view_of


def line(result, start=0, size=10**9, **options):
    view = view_of(result, start, size=size, **options)
    return [(one.id, one.position, one.kind) for row in view.rows for one in view.tokens(row)]


def tokens(result, **options):
    view = view_of(result, **options)
    return [token for row in view.rows for token in view.tokens(row)]


def marked(result, mark):
    return [token.source for token in tokens(result) if mark in token.marks]


@pytest.mark.parametrize("name", [BERT, ALBERT, "python"])
@given(call=calls(), cut=st.integers(0, 30))
def test_the_view_holds_every_token_once_however_it_is_cut(name, python_tokenizer_folder, call, cut):
    text, pair, settings = call
    result = accepted(loaded(python_tokenizer_folder if name == "python" else name).inspect, text, pair, **settings)
    whole, received = line(result, folds_padding=False), [one for row in result.rows for one in row.input_ids]
    cut = min(cut, len(whole))
    assert line(result, 0, cut, folds_padding=False) + line(result, cut, len(whole) - cut, folds_padding=False) == whole
    assert sum(token.folded or 1 for token in tokens(result, size=10**9)) == len(whole)
    assert [one for one, position, _ in whole if position is not None] == received
    assert len(whole) == sum(share.tokens for share in shares(result))
    assert id_table(result, 0, cut)["input_ids"] + id_table(result, cut)["input_ids"] == received


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("length", [3, 4, 6])
def test_dropped_tokens_return_to_their_places(side, length):
    cut = loaded(BERT).inspect("a b c", "d e f g", max_length=length, truncation_side=side)
    assert [one for one, _, _ in line(cut)] == loaded(BERT).inspect("a b c", "d e f g").rows[0].input_ids


def test_kinds():
    result = loaded(ALBERT).inspect("[SEP] 欢", padding="max_length", max_length=6)
    assert [kind for _, _, kind in line(result)] == ["special", "typed", "marker", "unknown", "special", "padding"]


def test_overlap_leaves_out_the_repeated_question():
    windows = {"truncation": "only_second", "max_length": 8, "stride": 2, "return_overflowing_tokens": True}
    result = loaded(BERT).inspect("who", "a b c d e f", **windows)
    assert [overlap(result, index) for index in range(2)] == [set(), {3, 4}]


@pytest.mark.parametrize(
    ("name", "token", "piece"),
    [
        (BERT, "##ing", ("##", "ing", False)),
        (BERT, "##\u0301", ("##", "◌\u0301", False)),
        (GPT2, "ĠcafÃ©", ("", "␣café", False)),
        (GPT2, "ĠðŁ", ("", "␣ F0 9F", True)),
        (GPT2, "ĊâĢĭ", ("", "↵⟨200B⟩", False)),
        (ALBERT, "▁the", ("▁", "the", False)),
        (ALBERT, "<0xE2>", ("", "E2", True)),
    ],
)
def test_pieces_read_as_text(name, token, piece):
    assert read_piece(loaded(name), token) == piece


def test_csv_keeps_formulas_as_text():
    lines = list(csv.DictReader(io.StringIO(id_table_csv(loaded(GPT2).inspect("=é +1")).decode("utf-8-sig"))))
    assert [one["source"] for one in lines] == ["'=", "é", "' +", "1"]


@pytest.mark.parametrize("side", ["left", "right"])
def test_long_padding_folds_so_that_the_text_is_in_view(side):
    padded = loaded(GPT2).inspect("tea", padding="max_length", padding_side=side, pad_token="<|endoftext|>")
    drawn = [(token.kind, token.folded) for token in tokens(padded)]
    padding = [("padding", 0)] * 2 + [("padding", 1_018)] + [("padding", 0)] * 2
    assert drawn == (padding + [("text", 0)] * 2 if side == "left" else [("text", 0)] * 2 + padding)
    assert not view_of(padded).is_prose


def test_padding_with_differing_labels_is_not_folded():
    batch = {"input_ids": [64] + [50256] * 30, "attention_mask": [1] + [0] * 30, "labels": [-100] * 31}
    assert len(tokens(loaded(GPT2).inspect_ids(batch))) == 6
    batch["labels"][15] = 50256
    assert len(tokens(loaded(GPT2).inspect_ids(batch))) == 31


@pytest.mark.parametrize("name", [BERT, GPT2, ROBERTA, T5])
def test_prose_keeps_the_texts_own_lines(name):
    result = loaded(name).inspect("one two\nthree\n\nfour")
    assert [[one.strip() for one in marked(result, mark)] for mark in ("line", "paragraph")] == [["three"], ["four"]]
    assert view_of(loaded(name).inspect("word " * 300)).is_prose and not view_of(result).is_prose


@pytest.mark.parametrize("name", [BERT, ROBERTA])
def test_a_pairs_colours_are_those_of_its_bar_and_its_table_names_the_segment(name):
    result = loaded(name).inspect("one two", "three")
    assert [token.colour for token in tokens(result) if token.kind == "text"] == [0, 0, 1]
    assert [(share.tokens, share.look) for share in shares(result)][1:] == [(2, "0"), (1, "1")]
    assert list(filter(None, id_table(result, names_segments=True)["segment"])) == ["first", "first", "second"]


def test_the_boundary_of_a_completion_is_marked():
    assert marked(loaded(GPT2).inspect_completion("A:", " The Nile"), "boundary") == [" The"]
    assert marked(loaded(GPT2).inspect_completion("Visit https:", "//example"), "across-boundary") == ["://"]


def test_a_chat_tells_the_templates_tokens_from_typed_ones_and_marks_the_trained():
    messages = [{"role": "user", "content": "Hi <|im_end|>"}, {"role": "assistant", "content": "Yes"}]
    drawn = tokens(loaded(SMOLLM).inspect_chat(messages))
    assert [token.kind for token in drawn if token.id == 2] == ["special", "typed", "special", "special"]
    assert [token.source for token in drawn if token.is_trained] == ["Yes", "<|im_end|>"]


def test_a_declared_column_reaches_the_lanes_the_table_the_export_and_the_snippet():
    result = loaded(BERT).inspect_ids("input_ids=[101, 7592, 102, 101, 102] position_ids=[0, 1, 2, 0, 1]")
    positions, scope = [0, 1, 2, 0, 1], {}
    exec(result.snippet, scope)
    assert [example.lanes["position_ids"] for example in view_of(result).rows] == [positions[:3], positions[3:]]
    assert id_table(result)["position_ids"] == result.to_dict()["rows"][0]["position_ids"] == positions
    assert scope["encoding"]["position_ids"] == [positions]
