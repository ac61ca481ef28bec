"""An embedding model is prompted, lower-cased and cut as sentence-transformers does it.

tests/trainers/test_sentence_transformers.py compares the same things with the library itself.
"""

import json

import pytest

from tests.engine.own_files import write, zipped
from tests.engine.test_check import MINILM, findings, saved
from tests.support import BERT, BERT_CASED, loaded, reference
from tokenloupe import load
from tokenloupe.auditing.training_code.scripts import pytorch_code
from tokenloupe.comparing.splits import split
from tokenloupe.core.rows import BoxSpan
from tokenloupe.loading.files import read_folder
from tokenloupe.loading.options import LoadOptions
from tokenloupe.loading.pretrained import import_transformers
from tokenloupe.loading.saving import save_folder
from tokenloupe.loading.screening import load_upload

pytestmark = pytest.mark.slow

PROMPTS = {"prompts": {"query": "query: "}, "default_prompt_name": "query"}


def embedder(folder, checkpoint=BERT, prompts=None, **stated):
    """A folder as version 6 saves it, which states its limit of 256 only as the tokenizer's."""
    saved(checkpoint, folder, model_max_length=256)
    files = {
        "modules.json": [],
        "sentence_bert_config.json": stated,
        "config_sentence_transformers.json": prompts or {},
    }
    write(folder, files)
    return folder


def snippet_ids(result):
    exec(result.snippet, scope := {})
    return scope["encoding"]["input_ids"]


@pytest.mark.parametrize(("stated", "limit"), [({}, 256), ({"max_seq_length": 300}, 300), ({"max_seq_length": 99}, 99)])
def test_no_advice_goes_beyond_the_embedders_limit(tmp_path, stated, limit):
    tokenizer, text = load(embedder(tmp_path, **stated)), "otter " * 400
    report = tokenizer.audit([{"text": text}]).to_dict()
    assert report["max_length"] == report["recommendation"]["max_length"] == limit
    assert "sentence-transformers reads" in report["recommendation"]["reason"]
    [cut] = [one for one in tokenizer.inspect(text, truncation=True, max_length=20).findings if one.code == "truncated"]
    assert "would not fit" in cut.message


def test_the_position_table_binds_a_limit_that_is_larger(tmp_path):
    assert load(embedder(tmp_path, max_seq_length=9000)).applying_limit.tokens == 512
    assert (loaded(MINILM).applying_limit.tokens, loaded(BERT).applying_limit.tokens) == (256, 512)


def test_lower_casing_is_followed_in_rows_snippets_and_saved_copies(tmp_path):
    folder, text = embedder(tmp_path / "model", BERT_CASED, do_lower_case=True), "The Nile [MASK]"
    right, tokenizer = reference(BERT_CASED)("the nile [MASK]"), load(folder)
    result = tokenizer.inspect(text)
    assert result.rows[0].input_ids == snippet_ids(result) == right["input_ids"]
    found = findings(folder)
    assert "sentence_bert_config.json" in found["cased-vocabulary-lowered"]["message"] and "file-disagrees" not in found
    save_folder(tokenizer, tmp_path / "copy")
    assert import_transformers().AutoTokenizer.from_pretrained(tmp_path / "copy")(text) == right
    kept = load(folder, do_lower_case=False).inspect(text)
    assert kept.rows[0].input_ids == snippet_ids(kept) == reference(BERT_CASED)(text)["input_ids"]


@pytest.mark.parametrize(
    ("given", "prompted"),
    [
        (["otters"], ["query: otters"]),
        (["a", "b"], ["query: a", "b"]),
        ([["a", "b c"]], [["query: a", "query: b c"]]),
        ([["a", "b"], ["c", "d"]], [["query: a", "query: b"], ["c", "d"]]),
        ([[("a", "b")]], [[("query: a", "b")]]),
    ],
)
def test_the_default_prompt_goes_before_each_first_text(tmp_path, given, prompted):
    result = load(embedder(tmp_path, prompts=PROMPTS)).inspect(*given)
    rows = [row.input_ids for row in result.rows]
    assert (
        (rows if result.call_texts.is_batch else rows[0]) == snippet_ids(result) == reference(BERT)(*prompted).input_ids
    )
    assert "“query: ”" in result.remarks[0]


def test_places_count_from_the_typed_text(tmp_path):
    result = load(embedder(tmp_path, prompts=PROMPTS)).inspect(["a", "b zero\u200bwidth"])
    [finding] = result.findings
    [place] = finding.places
    assert result.box_span(0, place.start, place.end, place.sample) == BoxSpan("text", 1, 6, 7)
    assert "character 6 " in finding.message


def test_compare_counts_the_prompt_as_inserted(tmp_path):
    found = split(load(embedder(tmp_path, prompts=PROMPTS)), "a cat", (0, 5))
    assert [token.span for token in found.passage] == [(0, 1), (2, 5)] and found.inserted == 4 and found.loss.is_exact


def test_an_audit_and_its_code_have_the_prompt(tmp_path):
    tokenizer = load(embedder(tmp_path / "model", prompts=PROMPTS))
    (tmp_path / "rows.jsonl").write_text(json.dumps({"text": "Otters sleep."}))
    report = tokenizer.audit(tmp_path / "rows.jsonl")
    assert report.to_dict()["tokens"] == len(reference(BERT)("query: Otters sleep.").input_ids)
    assert "default prompt" in str(report) and '"query: " + row["text"]' in pytorch_code(tokenizer, report.audit, 8, 2)


@pytest.mark.parametrize(
    "config",
    [PROMPTS | {"default_prompt_name": name} for name in (None, "other", ["query"])]
    + [PROMPTS | {"prompts": prompts} for prompts in (None, ["query"], {"query": 5})],
)
def test_no_other_prompt_is_added(tmp_path, config):
    assert load(embedder(tmp_path, prompts=config)).inspect("a").rows[0].input_ids == reference(BERT)("a").input_ids


def test_an_upload_is_followed_too(tmp_path):
    files = read_folder(embedder(tmp_path, BERT_CASED, PROMPTS, do_lower_case=True))
    tokenizer = load(load_upload({"model.zip": zipped(files)}, LoadOptions()).tokenizer)
    assert tokenizer.inspect("Nile").rows[0].input_ids == reference(BERT_CASED)("query: nile").input_ids


@pytest.mark.parametrize(
    ("change", "answer"),
    [({}, "yes"), ({"prompts": PROMPTS}, "no"), ({"do_lower_case": True}, "no"), ({"max_seq_length": 64}, "with care")],
)
def test_check_sees_a_change_in_these_files(tmp_path, change, answer):
    old, new = embedder(tmp_path / "old", BERT_CASED), embedder(tmp_path / "new", BERT_CASED, **change)
    assert load(new).check(against=old).verdict.answer == answer
