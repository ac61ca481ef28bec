import gzip
import io
import json

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.audit_support import (
    DEJA_VU,
    HEADER,
    ROWS,
    SAME_DATA,
    as_csv,
    as_json_lines,
    as_parquet,
    as_workbook,
    read,
    saved,
    texts,
)
from tests.support import shared_data
from tokenloupe import TokenloupeError
from tokenloupe.auditing import Columns, DataFile
from tokenloupe.auditing.reading.guessing import preview
from tokenloupe.data import json_records, open_table
from tokenloupe.data.data_file import Position


@pytest.mark.parametrize("name", SAME_DATA)
def test_files_as_people_save_them_give_the_clean_result(tmp_path, name):
    file = saved(tmp_path, name, SAME_DATA[name])
    rows, problems = read(file, Columns(groups=("label",)))
    assert rows == [row[1:] for row in ROWS]
    assert {kind for _, kind in problems} <= {"blank"}


@pytest.mark.filterwarnings("error::DeprecationWarning")
def test_a_merged_cell_is_read_in_its_first_row_without_a_warning(tmp_path):
    plain = as_workbook(Data=[["text", "label"], ["a", "x"], ["b"]])
    workbook, stream = openpyxl.load_workbook(io.BytesIO(plain)), io.BytesIO()
    workbook["Data"].merge_cells("B2:B3")
    workbook.save(stream)
    file = saved(tmp_path, "a.xlsx", stream.getvalue())
    assert read(file, Columns(groups=("label",))) == (
        [["a", "x"], ["b", ""]],
        [],
    )


def test_csv_spectrum():
    folder = shared_data("csv-spectrum")
    paths = sorted(folder.glob("csvs/*.csv"))
    assert len(paths) == 11
    for path in paths:
        table = open_table(DataFile(path, path.name))
        parsed = [dict(zip(table.columns, cells, strict=True)) for _, cells in table.records(table.columns, Position())]
        assert parsed == json.loads((folder / "json" / f"{path.stem}.json").read_bytes()), path.name


cells = st.text('ab ,;|\t"\r\né🦉', min_size=1, max_size=8).filter(str.strip)


@given(
    rows=st.lists(st.lists(cells, min_size=2, max_size=2), min_size=1, max_size=6), delimiter=st.sampled_from(",;\t|")
)
def test_whatever_is_written_as_csv_is_read_back(tmp_path, rows, delimiter):
    content = as_csv([["text", "label"], *rows], delimiter=delimiter, lineterminator="\r\n")
    quotes = True if delimiter == "\t" else None  # Tabs and new lines in one text can look like separate rows.
    assert read(saved(tmp_path, "any.csv", content, quotes=quotes), Columns(groups=("label",))) == (rows, [])


@given(
    values=st.lists(cells | st.integers(), min_size=1, max_size=8), block=st.integers(1, 9), indent=st.integers(0, 2)
)
def test_a_json_list_streams_whatever_the_block_size(tmp_path, values, block, indent):
    file = saved(tmp_path, "any.json", json.dumps(values, indent=indent or None))
    table = open_table(file)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_records, "_BLOCK", block)
        records = list(table.records(["text"], Position()))
    assert records == [(place + 2 if indent else 1, [str(value)]) for place, value in enumerate(values)]


@pytest.mark.parametrize(
    ("name", "content", "expected", "problems"),
    [
        (
            "a.csv",
            'text,label\n"two\nlines",x\n,x\n\n  ,x\nok,x\n',
            ["two\nlines", "ok"],
            [(4, "empty"), (5, "blank"), (6, "empty")],
        ),
        ("a.csv", "text,label\none,x\nno, quotes,x\ntwo,x\n", ["one", "two"], [(3, "malformed")]),
        (
            "a.csv",
            'text,label\n"never closed,x\none,x\n"t, wo",x\nthree,x\n',
            ["one", "t, wo", "three"],
            [(2, "malformed")],
        ),
        ("a.csv", 'text,label\none,x\n"cut off', ["one"], [(3, "malformed")]),
        ("a.csv", "id,text,label\n1,short\n2\n3,ok,x\n", ["short", "ok"], [(2, "incomplete"), (3, "malformed")]),
        ("a.csv", "text,label\none,x\ntext,label\ntwo,x\n", ["one", "two"], [(3, "malformed")]),
        ("a.csv", "text\né à ü\n".encode() + b"bad \xe9\n", ["é à ü"], [(3, "malformed")]),
        ("a.csv", "text\nHello, world\nYes, please\nNo; thanks\n", ["Hello, world", "Yes, please", "No; thanks"], []),
        ("a.csv", "My tickets\ntext\nHello\n", ["Hello"], []),
        ("a.csv", "text,label\n" + "a,x\n" * 20 + "Hi,question\n", ["a"] * 20 + ["Hi"], []),
        ("a.csv", "utt,kind\nHi there,question\nGo away,order\n", ["Hi there", "Go away"], []),
        ("a.csv", ",text\n0,Hello\n1,Bye\n", ["Hello", "Bye"], []),
        ("a.csv", b"text\r" + b"plain\r" * 3 + b"caf\xe9\r", ["plain"] * 3 + ["café"], []),
        ("a.tsv", 'text\tlabel\n"Hi," she said\tx\n"Fine"\tx\n', ['"Hi," she said', '"Fine"'], []),
        ("a.txt", 'One, two\n\n"Three\u2028four\r\n007', ["One, two", '"Three\u2028four', "007"], [(2, "blank")]),
        (
            "a.jsonl",
            '{"text": \n{"text": "a"}\n[1]\n{"text": null}\n{"Text": "b"}\n',
            ["a", "b"],
            [(1, "malformed"), (3, "malformed"), (4, "empty")],
        ),
        (
            "a.jsonl",
            '{"text": "\\ud83e"}\n{"text": ["a"]}\n{"text": true}\n',
            ["true"],
            [(1, "malformed"), (2, "malformed")],
        ),
        ("a.json", '[\n{"text": "a"},\n\n{"other": 1}\n]', ["a"], [(4, "empty")]),
        ("a.json", '{\n "text": "a"\n}\n{\n "text": "b"\n}', ["a", "b"], []),
        ("a.parquet", as_parquet([{"text": "a"}, {"text": None}]), ["a"], [(2, "empty")]),
        ("a.xlsx", as_workbook(S=[[], ["text", "label"], [12, 1], [None, 1], [2.5, 0]]), ["12", "2.5"], [(4, "empty")]),
    ],
)
def test_awkward_rows_are_read_or_reported_with_their_line(tmp_path, name, content, expected, problems):
    rows, found = read(saved(tmp_path, name, content))
    assert ([row[0] for row in rows], found) == (expected, problems)


def test_a_late_accent_still_decides_the_encoding(tmp_path):
    file = saved(tmp_path, "late.txt", (b"a" * 999 + b"\n") * 1200 + b"caf\xe9\n")
    assert texts(file)[-1] == "café"
    assert open_table(file).guess.encoding == "cp1252"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("Привет, как дела", "cp1251"), ("こんにちは", "shift_jis"), ("Příliš žluťoučký kůň úpěl ódy", "cp1250")],
)
def test_a_legacy_encoding_is_detected_and_the_option_wins(tmp_path, text, encoding):
    content = f"{text}\n".encode(encoding)
    assert texts(saved(tmp_path, "a.txt", content)) == [text]
    assert texts(saved(tmp_path, "a.txt", content, encoding="mac_roman")) == [content.decode("mac_roman")[:-1]]


def test_a_pair_with_one_text_is_kept_and_reported(tmp_path):
    file = saved(tmp_path, "a.csv", "text,other,id\na,,1\n,,2\n,b,3\n")
    assert read(file, Columns(pair="other")) == (
        [["a", ""], ["", "b"]],
        [(2, "incomplete"), (3, "empty"), (4, "incomplete")],
    )


@pytest.mark.parametrize(("name", "write"), [("a.jsonl", as_json_lines), ("a.parquet", as_parquet)])
def test_nested_fields_are_named_by_their_path(tmp_path, name, write):
    file = saved(tmp_path, name, write([{"pair": {"en": "cat", "de": "Katze"}, "tags": ["a", "b"]}]))
    assert read(file, Columns("pair.de", groups=("tags",)))[0] == [["Katze", '["a", "b"]']]


@pytest.mark.parametrize(
    ("name", "content", "flag", "option", "first"),
    [
        ("a.csv", as_csv(ROWS), "--header-line", {"header_line": 0}, "Where is my order?"),
        ("a.csv", "good film,pos\nbad film,neg\nfine,pos\n", "--header-line", {"header_line": 0}, "good film"),
        ("a.csv", "How was it?,Age\nVery good,30\n", "--header-line", {"header_line": 1}, "Very good"),
        ("a.csv", "a;b,c\nred fox;1,5\n", "--delimiter", {"delimiter": "semicolon"}, "red fox"),
        ("a.xlsx", as_workbook(A=[HEADER, ROWS[0]], B=[HEADER, ROWS[3]]), "--sheet", {"sheet": "b"}, "NA"),
        ("a.json", '{"train": [{"text": "a"}], "test": [{"text": "b"}]}', "--sheet", {"sheet": "test"}, "b"),
        ("a.json", "not JSON\n", "--format", {"format": "lines"}, "not JSON"),
    ],
)
def test_what_is_ambiguous_names_the_option_that_settles_it(tmp_path, name, content, flag, option, first):
    with pytest.raises(TokenloupeError, match=flag):
        read(saved(tmp_path, name, content))
    assert texts(saved(tmp_path, name, content, **option))[0] == first


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.csv", "", {}, "is empty"),
        ("a.csv", "\n\n", {}, "no rows"),
        ("a.csv", bytes(range(256)) * 20, {}, "damaged UTF-16 or a binary file"),
        ("a.csv.gz", gzip.compress(as_csv().encode())[:-20], {}, "incomplete gzip"),
        ("a.parquet", as_parquet()[:-20], {}, "not a whole Parquet"),
        ("a.xlsx", SAME_DATA["sheet.xlsx"][:-200], {}, "not a workbook"),
        ("a.xlsx", SAME_DATA["sheet.xlsx"], {"sheet": "Other"}, "no sheet named"),
        ("a.xlsx", as_workbook(Empty=[]), {}, "no rows"),
        ("a.json", '[{"text": "a"},\n{"text" "b"}]', {}, "line 2"),
        ("a.json", '[{"text": "a"}', {}, "closing bracket"),
        ("a.json", "[" * 100_000, {}, "nested too deeply"),
        ("a.csv", as_csv(), {"encoding": "base64"}, "no encoding named"),
        ("a.csv", as_csv(), {"delimiter": "::"}, "one character"),
        ("a.csv", as_csv(), {"header_line": 50}, "no rows|No header"),
        ("a.csv", as_csv(), {"header_line": -1}, "header line"),
        ("a.csv", as_csv(), {"header_line": 10**30}, "header line"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 25 else "",
)
def test_unreadable_files_get_a_message(tmp_path, name, content, options, message):
    with pytest.raises(TokenloupeError, match=message):
        read(saved(tmp_path, name, content, **options))


@given(
    name=st.sampled_from(list(SAME_DATA)), place=st.floats(0, 1), noise=st.binary(max_size=3), cut=st.integers(0, 40)
)
def test_a_damaged_file_is_read_or_explained(tmp_path, name, place, noise, cut):
    content = saved(tmp_path, name, SAME_DATA[name]).path.read_bytes()
    start = int(place * len(content))
    try:
        rows = texts(saved(tmp_path, name, content[:start] + noise + content[start + cut :]))
    except TokenloupeError as error:
        assert name in str(error)
    else:
        assert all(text.strip().encode() for text in rows)


def test_columns_are_guessed_and_matched_loosely(tmp_path):
    rows = [["uuid", "Said", "Intent", "Lang"], ["f" * 32, "Please send a new card", "card", "en"]]
    file = saved(tmp_path, "a.csv", as_csv(rows))
    found = preview(file)
    assert (found.text, found.label, found.slice, found.split) == ("Said", "Intent", "Lang", None)
    assert texts(file, Columns(" intent")) == ["card"]
    with pytest.raises(TokenloupeError, match="Did you mean “Intent”"):
        read(file, Columns("Intnet"))


def test_a_damaged_byte_in_utf8_spoils_one_row_or_is_named(tmp_path):
    line, damaged = "Привет, как дела?", b"bad \xff\n"
    lines = f"{line}\n".encode() * 1000
    late = saved(tmp_path, "late.txt", f"{line}\n".encode() * 100 + damaged + lines)
    assert texts(late) == [line] * 1100
    early = saved(tmp_path, "early.txt", damaged + lines)
    assert open_table(early).guess.line == 1
    assert texts(saved(tmp_path, "early.txt", damaged + lines, encoding="utf-8")) == [line] * 1000


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.csv.gz"])
def test_a_guessed_encoding_is_quoted_and_the_option_settles_it(tmp_path, name):
    content = DEJA_VU.encode("cp1252")
    content = gzip.compress(content) if name.endswith(".gz") else content
    file = saved(tmp_path, name, content)
    assert "Line 3 then reads “déjŕ vu”" in str(open_table(file).guess) and "déjŕ vu" in texts(file)
    settled = saved(tmp_path, name, content, encoding="cp1252")
    assert "déjà vu" in texts(settled) and not open_table(settled).guess


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le"])
@pytest.mark.parametrize("line", ["Where is my card?", "我的卡还没有到"])
def test_damaged_utf16_is_named_and_loses_one_row(tmp_path, encoding, line):
    content = ("text\nbad \udcdc\n" + f"{line}\n" * 5).encode(encoding, "surrogatepass")
    with pytest.raises(TokenloupeError, match=r"UTF-16.*--encoding"):
        open_table(saved(tmp_path, "a.csv", content))
    assert texts(saved(tmp_path, "a.csv", content, encoding=encoding)) == [line] * 5
