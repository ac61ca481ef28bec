"""`check` on stand-ins for well-known checkpoints: SmolLM2's vocabulary with their settings and real templates."""

import json

import pytest

from tests.engine.own_files import write
from tests.engine.test_check import saved
from tests.engine.test_real_templates import trl_templates
from tests.support import BERT, SMOLLM, loaded
from tokenloupe import TokenloupeError, load
from tokenloupe.cli import main
from tokenloupe.describing.parts import fingerprint
from tokenloupe.loading.model_config import essential_config, read_model_facts

pytestmark = pytest.mark.slow

ROWS = 49_152
YARN = {"rope_type": "yarn", "factor": 4.0, "original_max_position_embeddings": 32_768}
LLAMA3 = {"rope_type": "llama3", "factor": 32.0, "original_max_position_embeddings": 8_192}


def qwen(folder, stops, positions=32_768, **files):
    """Qwen2.5's shape. Its base model stops on <|endoftext|> (here 0), and its chat model on <|im_end|> (2) too."""
    template, eos = trl_templates()["qwen2_5"], "<|im_end|>" if 2 in stops else "<|endoftext|>"
    saved(SMOLLM, folder, chat_template=template, eos_token=eos, model_max_length=131_072)
    config = {"model_type": "llama", "architectures": ["LlamaForCausalLM"], "max_position_embeddings": positions}
    write(folder, {"config.json": config | {"vocab_size": ROWS}, "generation_config.json": {"eos_token_id": stops}})
    for name, content in files.items():
        write(folder, {f"{name}.json": content})
    return folder


def graded(source, **arguments):
    return {finding.code: finding.severity for finding in load(source).check(**arguments).findings}


def message(source, code, **arguments):
    return next(finding.message for finding in load(source).check(**arguments).findings if finding.code == code)


def facts(folder, config, limit=None):
    write(folder, {"config.json": config})
    return read_model_facts(folder, type("Tokenizer", (), {"model_max_length": limit}))


def test_a_chat_model_passes(tmp_path):
    found = graded(qwen(tmp_path, [2, 0]))
    assert "error" not in found.values() and "limits-disagree" not in found


def test_a_base_model_with_a_template_gets_both_readings_and_can_be_let_through(tmp_path, capsys):
    folder = qwen(tmp_path, [0])
    said = message(folder, "eos-disagrees")
    assert "chat model" in said and "base model" in said and "--ignore eos-disagrees" in said
    assert main(["check", str(folder)]) == 1
    assert main(["check", str(folder), "--ignore", "pad-is-eos", "--ignore", "eos-disagrees"]) == 0
    assert "ignored" in capsys.readouterr().out
    assert main(["check", str(folder), "--ignore", "eos-disagree"]) == 2
    result = load(folder).check()
    with pytest.raises(TokenloupeError, match="eos-disagrees"):
        result.raise_for_errors()
    result.raise_for_errors(ignore=["eos-disagrees"])


@pytest.mark.parametrize("marker", [{"modules": []}, {"sentence_bert_config": {}}])
def test_an_embedding_model_need_not_stop(marker, tmp_path):
    """Qwen3-Embedding has a causal class, a template and a generation_config.json. Only modules.json gives it away."""
    folder = qwen(tmp_path, [0], **marker)
    assert "error" not in graded(folder).values()
    assert load(folder, do_lower_case=True).facts.generates is False


def test_a_generation_config_without_an_eos_never_stops(tmp_path):
    folder = qwen(tmp_path, [2], generation_config={"temperature": 0.7})
    assert "names no eos_token_id" in message(folder, "eos-disagrees") and not load(folder).facts.stop_ids
    assert not load(folder).check().not_checked
    (folder / "generation_config.json").unlink()
    assert load(folder).facts.stop_ids == {2} and "eos-disagrees" not in graded(folder)


@pytest.mark.parametrize(
    ("config", "limit", "conflicts"),
    [
        ({"model_type": "qwen2", "max_position_embeddings": 32_768}, 131_072, False),
        ({"model_type": "qwen3", "max_position_embeddings": 40_960}, 131_072, False),
        ({"model_type": "qwen2", "max_position_embeddings": 131_072}, 32_768, False),
        ({"model_type": "whisper"}, 1_024, False),
        ({"model_type": "bert"}, 128, False),
        ({"model_type": "bert"}, 1_024, True),
        ({"model_type": "gpt2"}, 2_048, True),
        ({"model_type": "roberta", "max_position_embeddings": 514}, 514, True),
    ],
)
def test_limits_conflict_only_where_a_text_is_cut_early_or_crashes_the_model(config, limit, conflicts, tmp_path):
    assert facts(tmp_path, config, limit).limits_conflict == conflicts


@pytest.mark.parametrize(
    ("model_type", "positions", "rope", "limit"),
    [
        ("qwen2", 32_768, YARN, 131_072),
        ("qwen3", 40_960, YARN, 131_072),
        ("gpt_oss", 131_072, YARN | {"factor": 32.0, "original_max_position_embeddings": 4_096}, 131_072),
        ("llama", 4_096, {"type": "linear", "factor": 4.0}, 16_384),
        ("llama", 4_096, {"type": "dynamic", "factor": 2}, 8_192),
        ("llama", 131_072, LLAMA3, 131_072),
        ("gemma3_text", 131_072, {"rope_type": "linear", "factor": 8.0}, 131_072),
        ("phi3", 131_072, {"type": "longrope", "long_factor": [1.0], "short_factor": [1.0]}, 131_072),
        ("llama", 4_096, {"type": "linear", "factor": "many"}, 4_096),
    ],
)
@pytest.mark.parametrize("key", ["rope_scaling", "rope_parameters"])
def test_rope_scaling_stretches_the_limit(model_type, positions, rope, limit, key, tmp_path):
    config = {"model_type": model_type, "max_position_embeddings": positions, key: rope}
    as_uploaded = essential_config(config)
    assert facts(tmp_path, config).model_limit == facts(tmp_path, as_uploaded).model_limit == limit


def test_a_stretched_model_takes_a_long_text(tmp_path):
    config = json.loads((saved(SMOLLM, tmp_path) / "config.json").read_bytes())
    write(tmp_path, {"config.json": config | {"rope_scaling": {"rope_type": "linear", "factor": 4.0}}})
    stretched = load(tmp_path)
    for tokens, is_over in ((9_001, False), (32_768, False), (32_769, True)):
        assert ("over-model-limit" in [one.code for one in stretched.inspect(" a" * tokens).findings]) == is_over


def test_the_makers_own_entry_outside_the_embedding_fails_no_fine_tune(tmp_path):
    """Gemma 3 1B's <image_soft_token> has ID 262144, in a table of 262,144 rows."""
    maker, tuned = (saved(SMOLLM, tmp_path / name, add=["<image_soft_token>"]) for name in ("maker", "tuned"))
    assert graded(tuned)["id-outside-embedding"] == "error"
    assert graded(tuned, against=maker)["id-outside-embedding"] == "note"
    grown = saved(SMOLLM, tmp_path / "grown", add=["<image_soft_token>", "<new>"])
    said = message(grown, "id-outside-embedding", against=maker)
    assert graded(grown, against=maker)["id-outside-embedding"] == "error" and "<new>" in said and "soft" not in said
    (maker / "config.json").unlink()  # Nothing now shows that the other model had no row for it either.
    assert graded(tuned, against=maker)["id-outside-embedding"] == "error"


def test_the_verdict_covers_roles_and_the_fingerprint_stays(tmp_path):
    changed = load(saved(SMOLLM, tmp_path, eos_token="<|endoftext|>"))
    verdict = changed.check(against=SMOLLM).verdict
    assert verdict.answer == "with care" and "eos_token was <|im_end|> and is now <|endoftext|>" in verdict.reason
    assert fingerprint(changed) == fingerprint(loaded(SMOLLM))
    masked = load(saved(BERT, tmp_path / "bert", mask_token="[UNK]")).check(against=BERT).verdict
    assert masked.answer != "yes" and "mask_token" in masked.reason


def test_a_template_that_always_writes_the_generation_prompt(tmp_path):
    always = loaded(SMOLLM).chat_template.replace("{% if add_generation_prompt %}", "{% if true %}")
    folder = saved(SMOLLM, tmp_path, chat_template=always)
    assert graded(folder)["generation-prompt-disagrees"] == "warning"
    assert "template-rewrites-history" not in graded(folder)


def test_an_eos_that_is_read_as_characters(tmp_path):
    config = json.loads((saved(SMOLLM, tmp_path) / "tokenizer_config.json").read_bytes())
    assert "special-token-as-text" not in graded(tmp_path)
    write(tmp_path, {"tokenizer_config.json": config | {"split_special_tokens": True}})
    assert "split_special_tokens=True" in message(tmp_path, "special-token-as-text")


def test_a_processors_chat_template_is_read_and_reaches_the_snippet(tmp_path):
    template, question = trl_templates()["qwen2_5_vl"], [{"role": "user", "content": "Hi"}]
    write(saved(SMOLLM, tmp_path, chat_template=None), {"chat_template.json": {"chat_template": template}})
    for tokenizer in (load(tmp_path), load(tmp_path, do_lower_case=True)):
        result, scope = tokenizer.inspect_chat(question), {}
        exec(result.snippet, scope)
        assert tokenizer.chat_template == template and scope["encoding"]["input_ids"] == result.rows[0].input_ids
    write(tmp_path, {"chat_template.jinja": "its own"})
    assert load(tmp_path).chat_template == "its own"
