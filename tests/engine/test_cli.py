import argparse
import io
import json
import socket

import pytest

from tests.support import BERT, GPT2, loaded
from tokenloupe.cli import main, serve


def test_json_is_to_dict(capsys):
    assert main(["encode", "a b c", "--pair", "d e", "--max-length", "6", "--truncation-side", "left", "--json"]) == 0
    expected = loaded(BERT).inspect("a b c", "d e", max_length=6, truncation_side="left").to_dict()
    assert json.loads(capsys.readouterr().out) == expected


def test_standard_input_is_read_exactly(capsys, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"a\r\n")))
    main(["encode", "-", "-c", GPT2, "--json"])
    assert json.loads(capsys.readouterr().out)["rows"][0]["input_ids"] == [64, 201, 198]


def test_report_has_the_table_the_dropped_tokens_and_the_findings(capsys):
    main(["encode", r"paris a\x1b[31m b", "--escapes", "--max-length", "4"])
    report = capsys.readouterr().out
    assert "3000" in report and "dropped from the text: [" in report and "truncated: " in report
    assert "\x1b" not in report


@pytest.mark.parametrize(
    "words",
    [
        ["encode", "a", "--max-length", "0"],
        ["encode", "a\udcff"],
        ["encode", "a", "-c", "./missing"],
        ["encode", "-", "--pair", "-"],
        ["./missing"],
        ["--restrict"],
        ["--port", "99999"],
    ],
)
def test_bad_input_exits_with_2_and_one_message(words, capsys):
    assert main(words) == 2
    output = capsys.readouterr()
    assert output.out == "" and output.err.startswith("tokenloupe: ") and output.err.count("\n") == 1


def test_a_busy_port_is_named(capsys):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        assert main(["--port", str(busy.getsockname()[1])]) == 2
    assert "--port" in capsys.readouterr().err


def flags(*words):
    parser = argparse.ArgumentParser()
    serve.add_arguments(parser)
    return serve.streamlit_flags(parser.parse_args(words))


def test_the_app_stays_on_loopback_unless_told_otherwise():
    assert {"--server.address=127.0.0.1", "--browser.gatherUsageStats=false"} <= set(flags())
    assert "--server.allowedHosts=*" not in flags() + flags("--host", "0.0.0.0", "--allow-host", "class.example")
    assert "--server.allowedHosts=*" in flags("--host", "0.0.0.0")
