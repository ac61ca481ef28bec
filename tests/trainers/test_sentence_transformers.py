"""An embedding model's folder gives the IDs and the limit that sentence-transformers gives its model."""

import json
import shutil

import pytest
from sentence_transformers import SentenceTransformer
from transformers import AutoConfig, AutoModel

from tests.support import BERT, BERT_CASED, FRAGMENTS, ROBERTA, XLMR, loaded, reference
from tokenloupe import load

TEXTS = [*FRAGMENTS, "", " The Otter [MASK] <mask> slept. ", "ΟΔΟΣ İstanbul ẞ", "Long Words " * 300]
PROMPTS = {"prompts": {"query": "Find THIS: ", "document": "passage: "}, "default_prompt_name": "query"}


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """Give a copy of the folder that the library saves for a tiny model, after it was told to cut at 256."""
    originals = {}

    def copy(checkpoint):
        if checkpoint not in originals:
            base, originals[checkpoint] = tmp_path_factory.mktemp("base"), tmp_path_factory.mktemp("saved")
            sizes = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
            config = AutoConfig.from_pretrained(loaded(checkpoint).origin.folder, **sizes)
            AutoModel.from_config(config).save_pretrained(base)
            reference(checkpoint).save_pretrained(base)
            model = SentenceTransformer(str(base), device="cpu")
            model.max_seq_length = 256
            model.save(str(originals[checkpoint]), create_model_card=False)
        return shutil.copytree(originals[checkpoint], tmp_path_factory.mktemp("copy") / "model")

    return copy


def update(file, values):
    file.write_text(json.dumps(json.loads(file.read_text()) | values))


def received(folder, texts):
    """The IDs that the model gets for each text during `encode`."""
    model, rows = SentenceTransformer(str(folder), device="cpu"), []
    model[0].register_forward_pre_hook(lambda _, arguments: rows.extend(arguments[0]["input_ids"].tolist()))
    for text in texts:
        model.encode(text)
    return rows


@pytest.mark.parametrize("checkpoint", [BERT, BERT_CASED, ROBERTA, XLMR])
@pytest.mark.parametrize(("lowers", "prompts"), [(False, {}), (True, {}), (True, PROMPTS)])
def test_rows_snippets_and_audits_have_the_ids_that_the_model_gets(saved, checkpoint, lowers, prompts):
    folder = saved(checkpoint)
    update(folder / "sentence_bert_config.json", {"do_lower_case": lowers})
    update(folder / "config_sentence_transformers.json", prompts)
    tokenizer, right = load(folder), received(folder, TEXTS)
    result = tokenizer.inspect(TEXTS, truncation=True, max_length=tokenizer.applying_limit.tokens)
    exec(result.snippet, scope := {})
    assert [row.input_ids for row in result.rows] == scope["encoding"]["input_ids"] == right
    kept = [(text, len(ids)) for text, ids in zip(TEXTS, right, strict=True) if text.strip()]
    report = tokenizer.audit([{"text": text} for text, _ in kept])
    assert report.audit.rows.lengths.clip(max=report.max_length).tolist() == [length for _, length in kept]


@pytest.mark.parametrize(
    ("stated", "limit"),
    [
        ({}, 256),
        ({"max_seq_length": 100}, 100),
        ({"max_seq_length": 300}, 300),
        ({"max_seq_length": 300, "tokenizer_args": {"model_max_length": 90}}, 90),
        ({"max_seq_length": 300, "processor_kwargs": {"model_max_length": 80}}, 80),
        ({"max_seq_length": 50, "processing_kwargs": {"text": {"max_length": 70}}}, 70),
        ({"processing_kwargs": {"text": {"max_length": 70}, "common": {"max_length": 60}}}, 60),
    ],
)
def test_the_limit_is_where_the_library_cuts(saved, stated, limit):
    folder = saved(BERT)
    update(folder / "sentence_bert_config.json", stated)
    [ids] = received(folder, ["otter " * 400])
    advice = load(folder).audit([{"text": "otter " * 400}]).to_dict()["recommendation"]
    assert len(ids) == load(folder).applying_limit.tokens == advice["max_length"] == limit
    assert "sentence-transformers reads" in advice["reason"]
