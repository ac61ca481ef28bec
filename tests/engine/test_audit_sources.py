"""Where rows come from, and what happens at the limits."""

import csv
import gzip
import io
import json
import subprocess
import sys
from contextlib import nullcontext
from itertools import chain

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.audit_support import RECORDS, as_arrow, as_csv, as_json_lines, read, saved, texts
from tests.support import BERT, ROOT, loaded
from tokenloupe import TokenloupeError
from tokenloupe.auditing import SAMPLE, audit
from tokenloupe.auditing.reports import rows_csv
from tokenloupe.cli import main
from tokenloupe.data import csv_blocks, csv_rows, json_records, open_table
from tokenloupe.data.data_file import Position
from tokenloupe.data.table import Block

pytestmark = pytest.mark.slow


def report(capsys, *arguments):
    assert main(["audit", *map(str, arguments), "--json"]) == 0, capsys.readouterr().err
    return json.loads(capsys.readouterr().out)


def test_a_save_to_disk_folder_gives_its_splits(tmp_path, capsys):
    saved(tmp_path, "dataset_dict.json", '{"splits": ["train", "held_out"]}')
    for split, records in (("train", RECORDS), ("held_out", RECORDS[:2])):
        (tmp_path / split).mkdir()
        for name in ("data-00000-of-00001.arrow", "cache-0a1b.arrow"):
            saved(tmp_path / split, name, as_arrow(records))
        for name in ("state.json", "dataset_info.json"):
            saved(tmp_path / split, name, "{}")
    groups = report(capsys, tmp_path)["groups"]["split"]
    assert {split: one["rows"] for split, one in groups.items()} == {"train": 7, "held_out": 2}


def test_a_pattern_gives_its_shards_in_order_and_each_once(tmp_path, capsys):
    for number in (10, 2):
        saved(tmp_path, f"part-{number}.csv", as_csv())
    saved(tmp_path, "part-3.csv", "id,text,label\n")
    files = report(capsys, tmp_path / "part-*.csv", tmp_path / "part-2.csv")["files"]
    assert [(one["file"].rpartition("-")[2], one["rows"]) for one in files] == [
        ("2.csv", 7),
        ("3.csv", 0),
        ("10.csv", 7),
    ]


def test_standard_input_may_be_compressed(monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(as_json_lines().encode()))))
    assert report(capsys, "-")["rows"] == 7


def test_a_test_file_needs_no_labels(tmp_path, capsys):
    train, test = saved(tmp_path, "a.csv", as_csv()), saved(tmp_path, "b.csv", "id,text\n1,Hello\n")
    found = report(capsys, train.name, "--test-file", test.name, "--group-by", "label")
    assert found["groups"]["label"]["(empty)"]["rows"] == 1 and "no column “label”" in found["notes"][0]


def test_conll_u(tmp_path):
    rows = [
        "# text = del sol",
        "1-2\tdel" + "\t_" * 8,
        *(f"{n}\t{w}\t_\tX" + "\t_" * 6 for n, w in enumerate("d#s", 1)),
    ]
    assert read(saved(tmp_path, "a.conllu", "\n".join(rows)))[0] == [['["d","#","s"]', '["X","X","X"]']]


@given(
    body=st.lists(
        st.sampled_from([*'ab,,\t"\n\n\r é', '""', "\r\n", "text", "\ufeff", "a,b\n", '"a\nb",c\n']), max_size=30
    ),
    kind=st.sampled_from([("a.csv", "text,label\n"), ("a.tsv", "text\tlabel\n"), ("a.log", "x")]),
    size=st.sampled_from([12, 30, 1000]),
)
def test_blocks_hold_the_same_rows_as_lines(tmp_path, body, kind, size):
    delimiter = {"a.csv": ",", "a.tsv": "tab"}.get(kind[0])
    options = {"delimiter": delimiter, "header_line": 1, "quotes": True} if delimiter else {"format": "lines"}
    table = open_table(saved(tmp_path, kind[0], kind[1] + "".join(body), **options))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(csv_blocks, "_BLOCK_BYTES", size)
        items = list(table.blocks(table.columns, Position()))
    rows = chain.from_iterable(item.records() if isinstance(item, Block) else [item] for item in items)
    found = [(line, list(cells) if isinstance(cells, tuple) else cells) for line, cells in rows]
    assert found == list(table.records(table.columns, Position()))


def test_a_clean_file_is_read_in_blocks():
    assert [type(item) for item in open_table(SAMPLE).blocks(["text"], Position())] == [Block]


@pytest.mark.parametrize("before", [0, 3000])
def test_quotes_in_an_unquoted_tsv_swallow_no_rows(tmp_path, before):
    content = "text\tlabel\n" + "plain\ta\n" * before + '"Start\ta\n\nmiddle\ta\nend"\ta\n'
    with pytest.raises(TokenloupeError, match=f"Lines {before + 2:,} to {before + 5:,} .*--no-quotes"):
        read(saved(tmp_path, "a.tsv", content))
    assert texts(saved(tmp_path, "a.tsv", content, quotes=False))[before:] == ['"Start', "middle", 'end"']


@pytest.mark.parametrize("first", ["Question, please", "Message; thanks", "Review, then merge"])
def test_sentences_stay_sentences(tmp_path, first):
    lines = [first, "Well, maybe; not", "Yes, sure; fine"]
    assert texts(saved(tmp_path, "a.txt", "\n".join(lines))) == lines


def test_broken_quotes_are_not_followed_again_from_every_line(monkeypatch):
    taken, reader = [], csv.reader
    monkeypatch.setattr(
        csv, "reader", lambda lines, **options: reader((taken.append(1) or one for one in lines), **options)
    )
    assert len(list(csv_rows.parse(['x","b\n'] * 500, csv_rows.Dialect(",")))) == 500
    assert len(taken) < 1500


def test_a_line_too_long_to_tokenize_is_left_out_and_a_long_text_is_not(tmp_path):
    result = audit(loaded(BERT), saved(tmp_path, "a.txt", "字" * 1_000_001 + "\n" + "word " * 400_000))
    assert result.rows.lengths.tolist() == [400_002] and "without a space" in result.problems.listed[0].reason


def test_a_stray_cell_is_named_before_the_sheet_is_read(tmp_path):
    workbook, stream = openpyxl.Workbook(), io.BytesIO()
    workbook.active["A1"], workbook.active["A2"], workbook.active["Z1048576"] = "text", "Hello", "x"
    workbook.save(stream)
    with pytest.raises(TokenloupeError, match="Z1048576"):
        read(saved(tmp_path, "a.xlsx", stream.getvalue()))


def test_a_json_object_over_the_limit_is_refused_before_it_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr(json_records, "_LARGE_VALUE", 1000)
    monkeypatch.setattr(json_records, "MAX_DATASET_BYTES", 2 << 20)
    content = gzip.compress(json.dumps({"data": RECORDS * 10_000}).encode())
    with pytest.raises(TokenloupeError, match="over 2 MB"):
        read(saved(tmp_path, "a.json.gz", content))


def test_an_interrupted_export_leaves_the_earlier_file(tmp_path, monkeypatch):
    def interrupted(*_):
        yield ("half",)
        raise KeyboardInterrupt

    monkeypatch.setattr(rows_csv, "_rows", interrupted)
    target = saved(tmp_path, "rows.csv", "earlier")
    assert main(["audit", str(SAMPLE.path), "--rows-csv", target.name]) == 130
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_gets_a_message(tmp_path, monkeypatch, capsys):
    with open("/dev/full", "w") as full:  # noqa: PTH123
        command = [sys.executable, "-m", "tokenloupe", "audit", SAMPLE.path]
        done = subprocess.run(command, cwd=ROOT, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1) and "disk is full" in done.stderr

    (tmp_path / "texts").symlink_to("/dev/full")
    monkeypatch.setattr("tokenloupe.auditing.options.TemporaryDirectory", lambda prefix: nullcontext(tmp_path))
    assert main(["audit", str(SAMPLE.path), "--rows-csv", str(tmp_path / "rows.csv")]) == 2
    assert "temporary file cannot be written: No space left" in capsys.readouterr().err
