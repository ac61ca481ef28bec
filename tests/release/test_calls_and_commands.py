"""Release 0.1.0's public answers. A later release may add fields and findings, and reword messages: nothing else."""

import io
import json
import sys

import pytest

import tokenloupe
from tests.release import questions
from tests.release.questions import ANY, AUDIT, BERT, CALLS, ENCODE, EXPORT, PAIR, TEXT, printed_json, run

ANSWERS = json.loads(questions.ANSWERS.read_text(encoding="utf-8"))
OPEN_LISTS = ("findings", "fixes")


@pytest.fixture(autouse=True)
def files():
    with questions.among_the_files():
        yield


def differences(old, new, place="answer"):
    """Where `new` lacks or changes something that `old` has."""
    if old == ANY:
        return []
    if isinstance(old, dict) and isinstance(new, dict):
        missing = [f"{place}.{key} is gone" for key in old if key not in new]
        return missing + [one for key in old if key in new for one in differences(old[key], new[key], f"{place}.{key}")]
    if place.endswith(OPEN_LISTS) and isinstance(old, list):
        return [f"{place} lacks {item}" for item in old if all(differences(item, other) for other in new)]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [one for n, pair in enumerate(zip(old, new, strict=True)) for one in differences(*pair, f"{place}[{n}]")]
    return [] if old == new else [f"{place} was {old!r} and is {new!r}"]


def test_the_comparison_allows_additions_only():
    old = {"rows": [1], "findings": [{"code": "a", "message": ANY}]}
    assert not differences(old, {"rows": [1], "new": 0, "findings": [{"code": "b"}, {"code": "a", "message": "Hm."}]})
    assert len(differences(old, {"rows": [1, 2], "findings": [{"code": "a"}]})) == 2


@pytest.mark.parametrize("name", CALLS)
def test_python_calls(name):
    answer = json.loads(json.dumps(questions.call(name)))
    assert differences(ANSWERS[name], answer) == []


@pytest.mark.parametrize("name", ["hub", "windows", "saved zip"])
def test_a_snippet_leaves_the_same_ids_in_encoding(name):
    scope = {}
    exec(questions.call(name)["snippet"], scope)
    rows = [row["input_ids"] for row in ANSWERS[name]["rows"]]
    assert scope["encoding"]["input_ids"] in (rows, *rows[:1])


def test_arguments_keep_their_names():
    result = tokenloupe.load(source=questions.FILES / "vocab.txt").inspect(
        text=TEXT, text_pair=PAIR, **questions.WINDOWS
    )
    assert differences(ANSWERS["windows"], result.to_dict()) == []


@pytest.mark.parametrize("settings", [{"max_length": 0}, {"no_such_setting": 1}, {**questions.WINDOWS, "stride": 9}])
def test_bad_settings_raise_the_public_error(settings):
    with pytest.raises(tokenloupe.TokenloupeError):
        tokenloupe.load("vocab.txt").inspect(TEXT, PAIR, **settings)


@pytest.mark.parametrize("flags", ENCODE)
def test_encode(flags):
    assert differences(ANSWERS[flags], printed_json(f"encode {flags}")) == []


def test_encode_prints_the_same_table_to_a_pipe():
    assert run("encode owls -c vocab.txt")[1].splitlines()[:5] == [
        "position  token  input_ids  attention_mask  token_type_ids  special_tokens_mask  word_ids  start  end  source",
        "0         [CLS]  2          1               0               1                              0      0",
        "1         owl    6          1               0               0                    0         0      3    owl",
        "2         ##s    8          1               0               0                    0         3      4    s",
        "3         [SEP]  3          1               0               1                              0      0",
    ]


def test_encode_reads_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(TEXT.encode())))
    assert differences(ANSWERS["text"], printed_json("encode - -c vocab.txt")) == []


def test_a_saved_tokenizer_loads_with_the_same_rows():
    assert run("encode owl -c vocab.txt --preset skep --add-two-sep-token-inter --save-tokenizer mine")[0] == 0
    rows = tokenloupe.load("mine").inspect("€5", "it").to_dict()["rows"]
    assert differences(ANSWERS["skep"]["rows"], rows) == []


@pytest.mark.parametrize("flags", AUDIT)
def test_audit(flags):
    report = printed_json(f"audit {flags} -c vocab.txt")
    assert differences(ANSWERS[flags], report) == []
    for column, groups in ANSWERS[flags]["groups"].items():
        assert list(report["groups"][column]) == list(groups)


@pytest.mark.parametrize("path", ["rows.csv", "rows.csv.gz"])
def test_audit_exports_each_row(path):
    assert differences(ANSWERS[EXPORT], questions.exported_rows(path)) == []


@pytest.mark.parametrize("library", ["datasets", "pytorch"])
def test_audit_prints_training_code(library):
    code, output, _ = run(f"audit test.csv -c vocab.txt --max-length 8 --code {library}")
    assert code == 0
    assert "test.csv" in output
    compile(output, library, "exec")


def test_fetch():
    code, output, _ = run(f"fetch {BERT}")
    assert code == 0
    assert BERT in output


@pytest.mark.parametrize("command", ["encode owl -c ./absent", "audit absent.csv -c vocab.txt", "--restrict"])
def test_bad_input_exits_with_2_and_prints_no_result(command):
    code, output, errors = run(command)
    assert (code, output) == (2, "")
    assert errors


def test_the_server_keeps_its_flags():
    flags = "--port --host --no-browser --version --restrict --lessons --base-path --allow-host"
    assert set(flags.split()) <= set(run("--help")[1].split())
    assert run("--version")[1].startswith("tokenloupe ")
