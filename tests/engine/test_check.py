"""`check` finds what is wrong with a checkpoint, and stays quiet about sound ones."""

import json
import shutil

import pytest

from tests.engine.own_files import content, write
from tests.support import ALBERT, BERT, BERT_CASED, GPT2, MODERNBERT, ROBERTA, SMOLLM, T5, loaded
from tokenloupe import load
from tokenloupe.cli import main
from tokenloupe.describing.parts import fingerprint
from tokenloupe.loading.pretrained import import_transformers

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


def saved(checkpoint, folder, add=(), **attributes):
    """A copy as a fine-tuning script would leave it."""
    home = loaded(checkpoint).origin.folder
    tokenizer = import_transformers().AutoTokenizer.from_pretrained(home)
    tokenizer.add_tokens(list(add))
    for name, value in attributes.items():
        setattr(tokenizer, name, value)
    tokenizer.save_pretrained(folder)
    for file in ("config.json", "generation_config.json"):
        if (home / file).exists():
            shutil.copyfile(home / file, folder / file)
    return folder


def stop_on(folder, file, ids):
    write(folder, {file: json.loads((folder / file).read_bytes()) | {"eos_token_id": ids}})


def findings(source, **arguments):
    return {finding["code"]: finding for finding in load(source).check(**arguments).to_dict()["findings"]}


@pytest.mark.parametrize(
    ("checkpoint", "codes"),
    [
        (BERT, set()),
        (BERT_CASED, set()),
        (ROBERTA, set()),
        (GPT2, set()),
        (MODERNBERT, set()),
        (T5, {"file-disagrees"}),
        (SMOLLM, {"file-disagrees", "pad-is-eos", "no-generation-block"}),
        (MINILM, {"file-fixes-length", "limits-disagree"}),
    ],
)
def test_published_checkpoints_have_no_error(checkpoint, codes):
    result = loaded(checkpoint).check()
    assert {finding.code for finding in result.findings} == codes
    assert not result.has_errors and not result.not_checked


def test_a_built_in_length_is_quoted():
    assert (
        "cuts every text to 128 tokens and pads every text to 128" in findings(MINILM)["file-fixes-length"]["message"]
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "generation", "found"), [(0, 0, True), (2, 0, True), (0, 2, False), (0, [0, 2], False)]
)
def test_generation_must_stop_where_a_turn_ends(model, generation, found, tmp_path, capsys):
    stop_on(saved(SMOLLM, tmp_path), "config.json", model)
    stop_on(tmp_path, "generation_config.json", generation)
    assert main(["check", str(tmp_path)]) == int(found)
    said = capsys.readouterr().out
    assert ("error eos-disagrees" in said and "“<|im_end|>” (ID 2)" in said and "[0, 2]" in said) == found


@pytest.mark.slow
def test_the_turn_end_is_read_from_the_template_not_from_eos_token(tmp_path):
    stop_on(saved(SMOLLM, tmp_path, eos_token="<|endoftext|>"), "generation_config.json", 0)
    assert "ends a turn" in findings(tmp_path)["eos-disagrees"]["message"]


@pytest.mark.slow
def test_a_new_eos_is_an_error_only_for_a_model_that_generates(tmp_path):
    assert "ends a text" in findings(saved(GPT2, tmp_path / "a", eos_token="."))["eos-disagrees"]["message"]
    assert "eos-disagrees" not in findings(saved(ROBERTA, tmp_path / "b", eos_token="<pad>"))


def test_an_added_token_needs_an_embedding(tmp_path):
    found = findings(saved(BERT, tmp_path, add=["Zorp"]))
    assert list(found) == ["id-outside-embedding"] and found["id-outside-embedding"]["severity"] == "error"
    assert "(ID 30522)" in found["id-outside-embedding"]["message"]


@pytest.mark.slow
def test_casing_must_fit_the_vocabulary(tmp_path):
    write(tmp_path / "cased", {name: content(BERT_CASED, name) for name in ("vocab.txt", "config.json")})
    assert list(findings(tmp_path / "cased")) == ["cased-vocabulary-lowered"]
    lowered = load(tmp_path / "cased")
    [finding] = lowered.inspect("in Paris").findings
    assert (finding.code, finding.places[0].start) == ("cased-vocabulary-lowered", 3)
    assert not lowered.inspect("in paris").findings
    model = write(tmp_path, {"spiece.model": content(ALBERT, "spiece.model")})
    assert list(findings(model)) == ["uncased-vocabulary-not-lowered"]
    assert not load(model, do_lower_case=True).check().findings


@pytest.mark.slow
def test_added_tokens_that_garble_or_cut_are_shown(tmp_path):
    found = findings(saved(GPT2, tmp_path / "bad", add=["Malmö", "ing "]))
    assert "“Malmö” decodes as “Malm�”" in found["added-token-garbled"]["message"]
    assert "“ing ” cuts" in found["added-token-cuts-words"]["message"]
    sound = [import_transformers().AddedToken("ing", single_word=True), "<tool>", "zorpish", "欢迎"]
    assert list(findings(saved(GPT2, tmp_path / "sound", add=sound))) == ["id-outside-embedding"]


def test_what_cannot_be_checked_is_said(tmp_path):
    bare = load(write(tmp_path, {"vocab.txt": content(BERT, "vocab.txt")})).check()
    assert not bare.findings and "has an embedding" in str(bare)
    refusing = load(saved(SMOLLM, tmp_path / "chat", chat_template="{{ raise_exception('No') }}")).check()
    assert any("chat template" in gap for gap in refusing.not_checked)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("change", "answer", "words"),
    [
        (lambda template: template, "yes", None),
        (lambda template: template + "{# a comment #}", "unproven", None),
        (lambda template: template.replace("helpful", "useful"), "no", "useful"),
        (lambda template: template.replace("'<|im_start|>assistant", "'<|im_start|>bot"), "no", "generation prompt"),
        (lambda _: None, "no", "no longer be written"),
    ],
)
def test_the_verdict_and_the_fingerprint_cover_the_chat_template(change, answer, words, tmp_path):
    original = loaded(SMOLLM)
    copy = load(saved(SMOLLM, tmp_path, chat_template=change(original.chat_template)))
    result = copy.check(against=original)
    errors = [finding for finding in result.findings if finding.severity == "error"]
    assert result.verdict.answer == answer and (fingerprint(copy) == fingerprint(original)) == (answer == "yes")
    assert [(error.code, words in error.message) for error in errors] == ([("template-changed", True)] if words else [])


def test_against_shows_a_text_with_other_ids(capsys):
    assert main(["check", BERT_CASED, "--against", BERT, "--json"]) == 1
    [finding] = json.loads(capsys.readouterr().out)["findings"]
    assert (
        finding["code"] == "ids-changed" and "“Hello” was [101, 7592, 102] and is now [101, 8667" in finding["message"]
    )
    assert main(["check", BERT, "--against", BERT]) == 0


def test_a_constant_shift_is_named(tmp_path):
    shifted = write(tmp_path, {"vocab.txt": b"first\n" + content(BERT, "vocab.txt")})
    message = findings(shifted, against=BERT)["ids-changed"]["message"]
    assert "constant shift" in message and "1 higher" in message


def test_a_tokenizer_without_a_template_keeps_its_fingerprint():
    assert fingerprint(loaded(BERT)) == "73e2ad1ef77270f6"
