"""Release d7db560's public answers. A later release may add to them, reword messages, and correct what was wrong."""

import json

import pytest

from tests.release import questions_d7db560
from tests.release.questions import among_the_files, run
from tests.release.questions_0_2 import command_answer
from tests.release.questions_d7db560 import CALLS, COMMANDS, answer_to, other_answers
from tests.release.test_calls_and_commands import differences

ANSWERS = json.loads(questions_d7db560.ANSWERS.read_text(encoding="utf-8"))


@pytest.fixture(autouse=True)
def files():
    with among_the_files():
        yield


@pytest.mark.slow
@pytest.mark.parametrize("name", CALLS)
def test_python_calls(name):
    assert differences(ANSWERS[name], json.loads(json.dumps(answer_to(name)))) == []


def test_comparing_finding_a_word_and_linking():
    assert differences(ANSWERS["others"], json.loads(json.dumps(other_answers()))) == []


@pytest.mark.slow
@pytest.mark.parametrize("command", COMMANDS)
def test_commands(command):
    assert differences(ANSWERS[command], command_answer(command)) == []


@pytest.mark.parametrize(
    ("command", "flags"), [("encode", "--var"), ("audit", "--rejected-column --ignore"), ("", "--public --framed")]
)
def test_the_other_new_flags_are_still_offered(command, flags):
    assert set(flags.split()) <= set(run(f"{command} --help")[1].split())
