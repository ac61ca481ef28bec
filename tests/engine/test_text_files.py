import pytest
from hypothesis import given
from hypothesis import strategies as st

from tokenloupe import TokenloupeError
from tokenloupe.core.text_files import decode_text, read_text_file


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1250"])
def test_line_ends_and_letters_are_kept(encoding):
    text = "Příliš žluťoučký kůň\r\núpěl ďábelské ódy\r"
    assert decode_text(text.encode(encoding), "a.txt") == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("café one", "cp1252"),
        ("voilà\n", "cp1252"),
        ("£5\n", "cp1252"),
        ("© 2020\n", "cp1252"),
        ("text\n" + "บัตรของฉันยังไม่มาถึงเลยช่วยตรวจสอบให้หน่อย\n" * 3, "utf-16-le"),
        ("text\n" + "मेरा कार्ड अभी तक नहीं आया है कृपया जाँच करें\n" * 3, "utf-16-be"),
    ],
)
def test_short_files_in_other_encodings_are_read(text, encoding):
    assert decode_text(text.encode(encoding), "a.txt") == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("text", ["", "\n", "a\r\n", "🦉\n"])
def test_a_mark_names_the_encoding_of_the_shortest_file(text, encoding):
    assert decode_text(f"\ufeff{text}".encode(encoding), "a.txt") == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "gb18030"])
def test_the_sample_may_end_anywhere_in_a_character(encoding):
    for shift in range(40):
        text = "a" * shift + "我的卡还没有到🦉请帮我查一下。\n" * 300
        assert decode_text(text.encode(encoding), "a.txt") == text


@pytest.mark.parametrize(
    "text", ["", "a\0b", "\x1b[31mred", "\x1b$B$3$s\x1b(B", "BMI,age", "a" * 500_000 + "é"], ids=len
)
def test_unusual_utf8_stays_as_it_is(text):
    assert decode_text(text.encode(), "a.txt") == text


@given(text=st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0")))
def test_an_exact_text_is_read_back_from_utf8(text):
    assert read_text_file(text.encode(), "a.txt") == text
    assert read_text_file(text.encode("utf-8-sig"), "a.txt") == "\ufeff" + text


def test_a_file_cut_inside_a_character_is_named():
    with pytest.raises(TokenloupeError, match="not UTF-8 text at byte 8"):
        decode_text("🦉🦉🦉".encode()[:-1], "a.txt")
