import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.engine.test_equals_transformers import calls
from tests.support import ALBERT, BERT, GPT2, loaded
from tokenloupe import TokenloupeError
from tokenloupe.core.pieces import read_piece
from tokenloupe.rendering.strip import line_length, overlap, read_strip, tally
from tokenloupe.rendering.table import id_table, id_table_csv


def line(result, start=0, stop=10**9):
    return [
        one
        for part in read_strip(result, start, stop)
        for one in zip(part.ids, part.positions, part.kinds, strict=True)
    ]


@pytest.mark.parametrize("name", [BERT, ALBERT, "python"])
@given(call=calls(), cut=st.integers(0, 30))
def test_the_strip_holds_every_token_once_however_it_is_cut(name, python_tokenizer_folder, call, cut):
    text, pair, settings = call
    try:
        result = loaded(python_tokenizer_folder if name == "python" else name).inspect(text, pair, **settings)
    except TokenloupeError:
        return
    whole, received = line(result), [one for row in result.rows for one in row.input_ids]
    assert line(result, 0, cut) + line(result, cut) == whole
    assert [one for one, position, _ in whole if position is not None] == received
    assert len(whole) == sum(map(line_length, result.rows)) == sum(vars(tally(result.rows)).values())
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
