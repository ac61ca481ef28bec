"""Other model families, as tiny tokenizers of their real classes beside their default configurations."""

import json
import pickle

import pytest
from tokenizers import pre_tokenizers

from tests.engine.own_files import content, ids, tiny_pipeline, tiny_tekken, write
from tests.support import BERT, MODERNBERT, T5, loaded
from tokenloupe import TokenloupeError, load
from tokenloupe.describing.contract import read_contract
from tokenloupe.describing.vocabulary import read_vocabulary
from tokenloupe.findings.subjects import tokenizer_file
from tokenloupe.loading.options import LoadOptions
from tokenloupe.loading.pretrained import import_transformers
from tokenloupe.loading.screening import load_upload

pytestmark = pytest.mark.slow

transformers = import_transformers()
BYTES = {symbol: number for number, symbol in enumerate(["<s>", "</s>", *sorted(pre_tokenizers.ByteLevel.alphabet())])}
LETTERS = {piece: number for number, piece in enumerate(["<s>", "<pad>", "</s>", "<unk>", *"▁abc", "▁a"])}
LETTER_BPE = {"vocab": LETTERS, "merges": [("▁", "a")]}
LETTER_UNIGRAM = {"vocab": [(piece, -1.0) for piece in LETTERS]}


def facts(folder, config):
    files = {"tokenizer.json": tiny_pipeline(), "tokenizer_config.json": {"tokenizer_class": "TokenizersBackend"}}
    write(folder, files | {"config.json": config})
    return load(folder).facts


def default(model_type, architecture=None, **changes):
    config = transformers.AutoConfig.for_model(model_type, **changes).to_dict()
    return config | {"architectures": architecture and [architecture]}


@pytest.mark.parametrize(
    ("model_type", "architecture", "is_causal", "generates"),
    [
        ("gemma3", "Gemma3ForConditionalGeneration", True, True),
        ("gemma3", None, True, True),
        ("qwen2_vl", "Qwen2VLForConditionalGeneration", True, True),
        ("qwen2_5_vl", None, True, True),
        ("xlnet", "XLNetLMHeadModel", False, True),
        ("gpt2", "GPT2ForSequenceClassification", True, False),
        ("bert", "BertForMaskedLM", False, False),
        ("bert", None, False, False),
        ("xlm", "XLMWithLMHeadModel", False, False),
        ("t5", None, False, True),
        ("whisper", "WhisperForConditionalGeneration", False, True),
    ],
)
def test_being_causal_and_generating_are_two_facts(model_type, architecture, is_causal, generates, tmp_path):
    found = facts(tmp_path, default(model_type, architecture))
    assert (found.is_causal, found.generates) == (is_causal, generates)


def test_an_unknown_model_is_not_guessed_at(tmp_path):
    found = facts(tmp_path, {"model_type": "optical-new", "architectures": ["OpticalModel"], "vocab_size": 9})
    assert (found.is_causal, found.generates, found.model_limit, found.embedding_rows) == (None, None, None, 9)


@pytest.mark.parametrize(
    ("config", "limit", "rows"),
    [
        (lambda: default("whisper"), 448, 51_865),
        (lambda: default("deberta-v2", position_biased_input=False, relative_attention=True), None, 128_100),
        (lambda: default("mpt"), 2_048, 50_368),
        (lambda: default("led"), 16_384, 50_265),
        (lambda: default("xlnet"), None, 32_000),
        (lambda: default("mllama"), 131_072, 128_256 + 8),
        (lambda: {"model_type": "gemma3", "text_config": {"model_type": "gemma3_text"}}, 131_072, 262_208),
        (lambda: {"model_type": "llava", "text_config": {"model_type": "llama", "vocab_size": 32_064}}, 2_048, 32_064),
    ],
)
def test_limits_are_those_of_the_configuration_class_by_path_and_by_upload(config, limit, rows, tmp_path):
    found = facts(tmp_path, config())
    assert (found.model_limit, found.embedding_rows) == (limit, rows)
    files = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    assert load_upload(files, LoadOptions()).tokenizer.facts == found == load(tmp_path, do_lower_case=True).facts


@pytest.mark.parametrize("odd", [1.5, True, "text", [1], {"a": 1}, None])
def test_odd_values_in_a_configuration_only_leave_facts_out(odd, tmp_path):
    keys = ["architectures", "text_config", "vocab_size", "max_seq_length", "n_positions", "eos_token_id"]
    configs = dict.fromkeys(
        ("config.json", "generation_config.json", "sentence_bert_config.json"), dict.fromkeys(keys, odd)
    )
    write(tmp_path, configs | {"vocab.txt": "[UNK]\n[CLS]\n[SEP]\na\n"})
    assert not load(tmp_path).facts.is_decoder_only


def save(folder, class_name, **arguments):
    getattr(transformers, class_name)(**arguments).save_pretrained(folder)
    return folder


def m2m_100(folder):
    write(folder, {"vocab.json": LETTERS, "sentencepiece.bpe.model": content(T5, "spiece.model")})
    files = {"vocab_file": str(folder / "vocab.json"), "spm_file": str(folder / "sentencepiece.bpe.model")}
    return save(folder / "saved", "M2M100Tokenizer", **files)


@pytest.mark.parametrize(
    ("make", "src_lang", "tgt_lang"),
    [
        (lambda folder: save(folder, "MBartTokenizer", **LETTER_UNIGRAM), "de_DE", "ro_RO"),
        (lambda folder: save(folder, "MBart50Tokenizer", **LETTER_UNIGRAM), "de_DE", "ro_RO"),
        (lambda folder: save(folder, "NllbTokenizer", **LETTER_BPE), "deu_Latn", "ron_Latn"),
        (m2m_100, "de", "ro"),
    ],
    ids=["mbart", "mbart-50", "nllb", "m2m-100"],
)
def test_languages_mark_the_text_and_the_target(make, src_lang, tgt_lang, tmp_path):
    folder, languages = make(tmp_path), {"src_lang": src_lang, "tgt_lang": tgt_lang}
    expected = transformers.AutoTokenizer.from_pretrained(folder, **languages)("a b", text_target="c a")
    tokenizer = load(folder, **languages)
    for one in (tokenizer, pickle.loads(pickle.dumps(tokenizer))):
        result = one.inspect("a b", text_target="c a")
        assert (result.rows[0].input_ids, result.rows[0].labels) == (expected["input_ids"], expected["labels"])
    exec(result.snippet, scope := {})
    assert scope["encoding"]["labels"] == expected["labels"] and ids(load(folder), "a b") != expected["input_ids"]
    with pytest.raises(TokenloupeError, match=f"no language “deutsch”.* {src_lang}"):
        load(folder, src_lang="deutsch")


def test_a_language_is_refused_where_it_would_do_nothing():
    with pytest.raises(TokenloupeError, match="no language codes"):
        load(BERT, src_lang="en")


@pytest.mark.parametrize(
    ("make", "wanted", "first"),
    [
        (lambda _: MODERNBERT, True, "Ġa"),
        (lambda _: T5, False, "a"),
        (lambda folder: write(folder, {"tekken.json": tiny_tekken()}), True, "Ġ"),
        (lambda folder: save(folder, "LlamaTokenizer", **LETTER_BPE), False, "a"),
        (lambda folder: save(folder, "GemmaTokenizer", **LETTER_BPE), True, "▁a"),
    ],
    ids=["modernbert", "t5", "tekken", "llama", "gemma"],
)
def test_add_prefix_space_takes_effect_whatever_the_class(make, wanted, first, tmp_path):
    source, text = make(tmp_path), "a b,c"
    result = load(source, add_prefix_space=wanted).inspect(text, add_special_tokens=False)
    assert result.rows[0].tokens[0] == first
    if wanted:
        assert result.rows[0].input_ids == ids(load(source), " " + text, add_special_tokens=False)
    exec(result.snippet, scope := {})
    assert scope["encoding"]["input_ids"] == result.rows[0].input_ids


@pytest.mark.parametrize("text", ["a b<FILL_ME>c a", "a<FILL_ME>", "a b"])
def test_code_llama_fills_in_as_transformers_does(text, tmp_path):
    folder = save(tmp_path, "CodeLlamaTokenizer", **LETTER_BPE)
    assert ids(load(folder), text) == transformers.AutoTokenizer.from_pretrained(folder)(text)["input_ids"]


def test_canine_has_a_vocabulary(tmp_path):
    tokenizer = load(save(tmp_path, "CanineTokenizer"))
    vocabulary = read_vocabulary(tokenizer)
    assert vocabulary.search("🦉").rows(0, 1)[0]["id"] == ord("🦉")
    assert vocabulary.search("55296").rows(0, 1)[0]["entry"] == "\\ud800"
    assert read_contract(tokenizer).highest_id == 0x10FFFF and not tokenizer.check().findings


def test_layoutlm_says_that_it_takes_words(tmp_path):
    with pytest.raises(TokenloupeError, match="takes a list of words with a box for each"):
        load(save(tmp_path, "LayoutLMv3Tokenizer", vocab=BYTES, merges=[]))
    assert len(ids(load(tmp_path / "tokenizer.json"), ["a", "b"], is_split_into_words=True)) == 6


def test_file_disagrees_does_not_build_a_bpe_model_again(tmp_path, monkeypatch):
    folder = save(tmp_path, "GemmaTokenizer", **LETTER_BPE)
    write(folder, {"tokenizer.json": json.loads((folder / "tokenizer.json").read_bytes()) | {"normalizer": None}})
    monkeypatch.delattr(tokenizer_file, "_with_model")
    assert "file-disagrees" in [finding.code for finding in load(folder).inspect("a a").findings]


def test_a_model_setting_that_the_class_overrides_is_still_found(tmp_path):
    pipeline = json.loads((save(tmp_path, "LlamaTokenizer", **LETTER_BPE) / "tokenizer.json").read_bytes())
    write(tmp_path, {"tokenizer.json": pipeline | {"model": pipeline["model"] | {"unk_token": "<pad>"}}})
    assert "file-disagrees" in [finding.code for finding in load(tmp_path).inspect("a z").findings]
    assert loaded(BERT).derived(tokenizer_file.read_file_variant) is None
