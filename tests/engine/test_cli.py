import argparse
import io
import json
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import BERT, GPT2, ROOT, SMOLLM, T5, loaded
from tokenloupe import TokenloupeError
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
        ["encode"],
        ["encode", "a", "--chat", "-"],
        ["encode", "--chat", "./missing.json"],
        ["encode", "a", "--completion", "b", "--pair", "c"],
        ["encode", "a", "--tools", "tools.json"],
        ["decode", "[101, -7]"],
        ["decode", "-", "--text", "-"],
        ["./missing"],
        ["--restrict"],
        ["--port", "99999"],
    ],
)
def test_bad_input_exits_with_2_and_one_message(words, capsys):
    assert main(words) == 2
    output = capsys.readouterr()
    assert output.out == "" and output.err.startswith("tokenloupe: ") and output.err.count("\n") == 1


def printed(capsys, *words):
    assert main([*words, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


@pytest.mark.slow
def test_each_kind_of_input_equals_its_python_call(capsys, tmp_path):
    messages = [{"role": "user", "content": "Où?"}, {"role": "assistant", "content": "Ici."}]
    (tmp_path / "chat.json").write_text(json.dumps({"messages": messages}, ensure_ascii=False) + "\r\n", "utf-8-sig")
    chat = printed(capsys, "encode", "--chat", str(tmp_path / "chat.json"), "-c", SMOLLM)
    assert chat == loaded(SMOLLM).inspect_chat(messages).to_dict()
    completion = printed(capsys, "encode", "Q:", "--completion", " A", "-c", GPT2)
    assert completion == loaded(GPT2).inspect_completion("Q:", " A").to_dict()
    assert printed(capsys, "encode", "a", "--target", "b", "-c", T5) == loaded(T5).inspect("a", None, "b").to_dict()
    ids = printed(capsys, "decode", "101", "1037", "102", "--text", "b")
    assert ids == loaded(BERT).inspect_ids([101, 1037, 102], text="b").to_dict()


def test_word_labels_and_an_answer(capsys):
    words = printed(capsys, "encode", "['a', 'puppeteer']", "--is-split-into-words", "--labels", "O, B-JOB")
    assert words["rows"][0]["labels"] == [-100, 0, 1, -100, -100]
    main(["encode", "who", "--pair", "a b c", "--answer", "b"])
    assert "start position 4, end position 4" in capsys.readouterr().out


def test_decode_reads_standard_input_and_says_what_it_read(capsys, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"ids=[4798, 7, 23350, 1776] logprobs=[0, 0]\n")))
    assert main(["decode", "-", "-c", GPT2, "--find", ";"]) == 0
    report = capsys.readouterr().out
    assert all(part in report for part in ("text: print(total);", "1 row of 4", "“logprobs”", "inside 1776"))


@pytest.mark.slow
@pytest.mark.skipif(not Path("/dev/full").exists(), reason="this system has no device that is always full")
def test_a_full_disk_gets_one_message():
    loaded(BERT)
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "tokenloupe", "encode", "a"]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, cwd=ROOT)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1) and "disk is full" in done.stderr


def test_an_interrupt_while_the_libraries_load_is_quiet():
    script = """
import sys
class Interrupt:
    def find_spec(self, name, *others):
        if name in ("numpy", "tokenizers", "regex"):
            raise KeyboardInterrupt
sys.meta_path.insert(0, Interrupt())
from tokenloupe import TokenloupeError
from tokenloupe.cli import main
sys.exit(main(["encode", "a"]))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, cwd=ROOT)
    assert (done.returncode, done.stderr) == (130, b"")


def test_a_busy_port_is_named(capsys):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        assert main(["--port", str(busy.getsockname()[1])]) == 2
    assert "--port" in capsys.readouterr().err


def flags(*words):
    parser = argparse.ArgumentParser()
    serve.add_arguments(parser)
    return serve.streamlit_flags(serve.with_environment(parser.parse_args(words)))


def test_the_app_stays_on_loopback_unless_told_otherwise():
    assert {"--server.address=127.0.0.1", "--browser.gatherUsageStats=false"} <= set(flags())
    assert "--server.allowedHosts=*" not in flags() + flags("--host", "0.0.0.0", "--allow-host", "class.example")
    assert "--server.allowedHosts=*" in flags("--host", "0.0.0.0")


@pytest.mark.slow
def test_strict_fails_on_an_error_unless_it_is_ignored(capsys):
    command = ["decode", "input_ids=[48, 25, 50256] labels=[-100, 25, -100]", "-c", GPT2]
    flags = ([], ["--strict"], ["--strict", "--ignore", "eos-not-trained"])
    assert [main([*command, *own]) for own in flags] == [0, 1, 0]
    result = loaded(GPT2).inspect_ids(command[1])
    result.raise_for_errors(ignore="eos-not-trained")
    with pytest.raises(TokenloupeError, match="eos-not-trained"):
        result.raise_for_errors()


def test_the_flags_for_trainers_match_the_python_calls(capsys, tmp_path):
    def printed(*words):
        assert main([*words, "-c", SMOLLM, "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    pair = printed("encode", "It is", "--completion", " red", "--rejected", " no", "--trainer", "trl")
    assert pair == loaded(SMOLLM).inspect_completion("It is", " red", " no", "trl").to_dict()
    assert printed("decode", "[5, 6] [5, 7]", "--objective", "preference")["objective"] == "preference"
    (chat := tmp_path / "chat.json").write_text('[{"role": "user", "content": "Hi"}]')
    (template := tmp_path / "chat.jinja").write_text("{{ effort }} {{ thinks is false }} {{ messages[0].content }}")
    variables = ["--var", "effort=high", "--var", "thinks=false"]
    [row] = printed("encode", "--chat", str(chat), "--chat-template", str(template), *variables)["rows"]
    assert loaded(SMOLLM).decode(row["input_ids"]) == "high True Hi"
