"""Release 0.2.0's public answers. A later release may add to them, reword messages, and correct what was wrong."""

import json

import pytest

from tests.release import questions_0_2
from tests.release.questions import among_the_files, run
from tests.release.questions_0_2 import CALLS, COMMANDS, result_of
from tests.release.test_calls_and_commands import differences

ANSWERS = json.loads(questions_0_2.ANSWERS.read_text(encoding="utf-8"))
# Trainers append the EOS to a completion, so its absence was no error. The finding stays, at any severity.
for finding in ANSWERS["completion with no end"]["findings"]:
    del finding["severity"]


@pytest.fixture(autouse=True)
def files():
    with among_the_files():
        yield


@pytest.mark.slow
@pytest.mark.parametrize("name", CALLS)
def test_python_calls(name):
    assert differences(ANSWERS[name], json.loads(json.dumps(result_of(name).to_dict()))) == []


def test_finding_a_string():
    assert differences(ANSWERS["find"], json.loads(json.dumps(questions_0_2.found_string()))) == []


def test_a_result_draws_itself():
    result = result_of("chat")
    assert result.to_svg().startswith("<svg")
    assert "Nile" in result.to_html()
    assert "Nile" in result._repr_html_()


@pytest.mark.slow
@pytest.mark.parametrize("command", COMMANDS)
def test_commands(command):
    assert differences(ANSWERS[command], questions_0_2.command_answer(command)) == []


@pytest.mark.parametrize(
    ("command", "flags"),
    [("encode", "--src-lang --tgt-lang --pattern --subfolder"), ("audit", "--scheduler --compare")],
)
def test_flags_that_need_other_files_or_a_cluster_are_still_offered(command, flags):
    assert set(flags.split()) <= set(run(f"{command} --help")[1].split())
