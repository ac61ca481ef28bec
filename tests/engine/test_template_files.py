"""`check` sees a chat template in whichever file a tokenizer or a processor would read it from."""

import json

import pytest

from tests.engine.own_files import write
from tests.engine.test_check import findings, saved
from tests.support import SMOLLM, loaded
from tokenloupe import load
from tokenloupe.cli import main
from tokenloupe.describing.parts import fingerprint
from tokenloupe.loading.pretrained import import_transformers

pytestmark = pytest.mark.slow

OTHER = "{% for message in messages %}{{ message.role }}: {{ message.content }}\n{% endfor %}"


def release(folder, files=None, **attributes):
    saved(SMOLLM, folder, **attributes)
    for name, source in (files or {}).items():
        write(folder, {name: {"chat_template": source}})
    return folder


def own():
    return loaded(SMOLLM).chat_template


@pytest.mark.parametrize("file", ["chat_template.json", "processor_config.json"])
def test_a_template_that_only_a_processor_reads_fails_the_check(tmp_path, file, capsys):
    old, new = release(tmp_path / "old"), release(tmp_path / "new", {"chat_template.json": own()} | {file: OTHER})
    settings, others = import_transformers().ProcessorMixin.get_processor_dict(new)
    assert (settings | others)["chat_template"] == OTHER and load(new).chat_template == own()
    assert main(["check", str(new), "--against", str(old), "--json"]) == 1
    report = json.loads(capsys.readouterr().out)
    assert report["verdict"]["answer"] == "no" and f"a processor, which prefers {file}" in report["verdict"]["reason"]
    assert {"template-changed", "templates-disagree"} <= {one["code"] for one in report["findings"]}
    assert load(old).check(against=new).verdict.answer == "no" and fingerprint(load(old)) != fingerprint(load(new))
    assert load(new).check(against=new).verdict.answer == "yes"


@pytest.mark.parametrize("ending", ["", "\n"])
def test_a_second_copy_of_the_same_template_is_no_conflict(tmp_path, ending):
    new = release(tmp_path, {"chat_template.json": own() + ending})
    assert load(new).check(against=SMOLLM).verdict.answer == "yes" and "templates-disagree" not in findings(new)


def test_a_difference_that_no_test_conversation_shows_is_not_proven(tmp_path):
    new = release(tmp_path, {"chat_template.json": own() + "{% if messages | length > 50 %}!{% endif %}"})
    assert load(new).check(against=SMOLLM).verdict.answer == "unproven"
    assert findings(new)["templates-disagree"]["severity"] == "note"


def test_a_template_that_moved_out_of_the_tokenizers_reach_fails_the_check(tmp_path):
    new = release(tmp_path, {"chat_template.json": own()}, chat_template=None)
    assert import_transformers().AutoTokenizer.from_pretrained(new).chat_template is None
    verdict = load(new).check(against=SMOLLM).verdict
    assert verdict.answer == "no" and "does not read chat_template.json" in verdict.reason
    assert loaded(SMOLLM).check(against=new).verdict.answer == "yes"


@pytest.mark.parametrize("source", [OTHER, "{% broken"])
def test_a_template_left_behind_in_the_tokenizers_config_gets_a_warning(tmp_path, source):
    config = json.loads((release(tmp_path) / "tokenizer_config.json").read_bytes())
    write(tmp_path, {"tokenizer_config.json": config | {"chat_template": source}})
    finding = findings(tmp_path)["templates-disagree"]
    assert finding["severity"] == "warning" and "template in tokenizer_config.json" in finding["message"]
