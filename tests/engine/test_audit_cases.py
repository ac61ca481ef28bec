"""Small files in the shapes that people have, with the audit's right answers."""

import json
import shutil

import pytest

from tests.support import ROOT
from tokenloupe.cli import main

FILES = ROOT / "tests" / "cases" / "files"
CASES = json.loads(FILES.with_suffix(".json").read_bytes())
RESAVED = {
    "mark": lambda content: b"\xef\xbb\xbf" + content,
    "crlf": lambda content: content.replace(b"\n", b"\r\n"),
    "blank lines": lambda content: (
        b"\n\n" + content.replace(b"\n\n", b"\n\n \n\n").replace(b"}\n{", b"}\n\n{") + b"\n\n"
    ),
}


def holds(report, expected):
    if isinstance(expected, dict):
        return all(name in report and holds(report[name], value) for name, value in expected.items())
    return report == expected


def check(case, capsys):
    status, printed = main(["audit", *case["args"], "--json"]), capsys.readouterr()
    if status:
        words = case.get("error_mentions") or case.get("or_error_mentions")
        assert words and all(word in printed.err.lower() for word in words), printed.err
    else:
        assert holds(json.loads(printed.out), case["json"]), printed.out[:900]


@pytest.mark.parametrize("case", CASES, ids=lambda case: " ".join(case["args"]))
def test_each_file(case, capsys, monkeypatch):
    monkeypatch.chdir(FILES)
    check(case, capsys)


@pytest.mark.slow
@pytest.mark.parametrize("way", RESAVED)
def test_each_text_file_saved_in_another_way(way, capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(shutil.copytree(FILES, tmp_path / "files"))
    for path in tmp_path.rglob("*.*"):
        if path.suffix not in (".zst", ".arrow"):
            path.write_bytes(RESAVED[way](path.read_bytes()))
    for case in CASES:
        check(case, capsys)
