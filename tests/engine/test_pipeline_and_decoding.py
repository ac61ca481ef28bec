import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import ALBERT, BERT, GPT2, MODERNBERT, ROBERTA, T5, loaded, reference, texts
from tokenloupe.core.escapes import escape, unescape
from tokenloupe.explaining.pipeline import trace_pipeline
from tokenloupe.explaining.round_trip import round_trip
from tokenloupe.explaining.stages import normalize_characters


def test_each_stage_of_bert():
    result = loaded(BERT).inspect("Hé [MASK] puppeteer", truncation=True, max_length=5, padding="max_length")
    signs = {"kept": "", "added": "+", "removed": "-", "special": "*"}
    stages = {
        stage.name: [signs[part.change] + part.text for part in stage.lines[0]]
        for stage in trace_pipeline(result).stages
    }
    assert stages == {
        "Added tokens": ["Hé ", "*[MASK]", " puppeteer"],
        "Normalizer": ["-Hé", "+he", " [MASK] puppeteer"],
        "Pre-tokenizer": ["he", "*[MASK]", "puppeteer"],
        "Model": ["he", "[MASK]", "puppet", "##eer"],
        "Truncation": ["he", "[MASK]", "puppet", "-##eer"],
        "Post-processor": ["+[CLS]", "he", "[MASK]", "puppet", "+[SEP]"],
        "Padding": ["[CLS]", "he", "[MASK]", "puppet", "[SEP]"],
    }


@pytest.mark.parametrize("name", [BERT, T5, ALBERT])
@given(text=texts)
def test_character_diff_adds_up_to_the_real_normalizer(name, text):
    expected = reference(name).backend_tokenizer.normalizer.normalize_str(text)
    assert "".join(normalize_characters(loaded(name), text, split_special=True)) == expected


@pytest.mark.parametrize("name", [BERT, ROBERTA, MODERNBERT, T5, ALBERT, "python"])
@given(text=texts, length=st.integers(3, 30), side=st.sampled_from(["left", "right"]))
def test_round_trip_accounts_for_both_texts(name, python_tokenizer_folder, text, length, side):
    tokenizer = loaded(python_tokenizer_folder if name == "python" else name)
    result = tokenizer.inspect(text, max_length=length, truncation_side=side, add_special_tokens=False)
    changes = round_trip(result).changes
    assert "".join(change.before for change in changes) == text
    assert "".join(change.after for change in changes) == tokenizer.decode(result.rows[0].input_ids)
    assert all((change.stage is None) == (change.before == change.after) for change in changes)


@pytest.mark.parametrize(
    ("name", "text", "settings", "expected"),
    [
        (GPT2, "Any  text\n🦉", {}, []),
        (BERT, "Hi", {}, [("H", "h", "normalizer")]),
        (BERT, "a  b", {}, [(" ", "", "pre-tokenizer")]),
        (BERT, "a-b", {}, [("", " ", "decoder")] * 2),
        (BERT, "a b🦉", {}, [("b🦉", "[UNK]", "model")]),
        (BERT, "a b c", {"max_length": 3}, [(" b c", "", "truncation")]),
        (BERT, "a b c", {"max_length": 3, "truncation_side": "left"}, [("a b ", "", "truncation")]),
        (T5, "a\nb {", {}, [("\n", " ", "normalizer"), ("{", "<unk>", "model")]),
    ],
)
def test_round_trip_names_the_stage(name, text, settings, expected):
    changes = round_trip(loaded(name).inspect(text, **settings)).changes
    assert [(change.before, change.after, change.stage) for change in changes if change.stage] == expected


def test_round_trip_of_a_long_text_covers_its_opening():
    trip = round_trip(loaded(BERT).inspect("word " * 2000))
    assert trip.is_shortened and not trip.stages


@given(st.text() | texts | st.text("\\ru0d8x"))
def test_escapes_round_trip(text):
    assert unescape(escape(text)) == text and "\r" not in escape(text)


def test_a_windows_path_survives_escapes_on_and_off():
    assert escape(r"C:\new\table") == r"C:\\new\\table" and unescape(r"C:\\new\\table") == r"C:\new\table"


def test_escapes_as_people_type_them():
    assert unescape(r"\r\t\u200b\ud83e\udd89\U0001F989\\r \q \u12") == "\r\t\u200b🦉🦉\\r \\q \\u12"
