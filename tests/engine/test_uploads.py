"""An upload opens no path, runs nothing, leaves nothing behind and cannot stall the server."""

import gc
import json
import tempfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Regex, normalizers, pre_tokenizers

from tests.engine.own_files import SAMPLES, as_bytes, content, ids, tiny_pipeline, write, zipped
from tests.support import ALBERT, BERT, GPT2, SMOLLM, T5, loaded, public
from tokenloupe import TokenloupeError
from tokenloupe.core import split_patterns
from tokenloupe.describing.parts import fingerprint
from tokenloupe.loading.options import LoadOptions
from tokenloupe.loading.pipeline_json import LINEAR_PATTERNS
from tokenloupe.loading.saving import save_zip
from tokenloupe.loading.screening import load_upload
from tokenloupe.loading.screening.bounds import MAX_PATTERN_STEPS
from tokenloupe.loading.screening.patterns import can_match_nothing, steps_per_character

WORDS = "[UNK]\n[CLS]\n[SEP]\n[PAD]\n[MASK]\na\nb\nc\n"
BERT_CLASS = {"tokenizer_class": "BertTokenizer"}


def upload(files, **options):
    return load_upload({name: as_bytes(data) for name, data in files.items()}, LoadOptions(**options))


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("checkpoint", [BERT, GPT2, SMOLLM, T5, ALBERT])
def test_our_own_zip_uploads_without_a_warning(checkpoint):
    result = upload({"saved.zip": save_zip(loaded(checkpoint))})
    assert (fingerprint(result.tokenizer), result.ignored) == (fingerprint(loaded(checkpoint)), ())


@pytest.mark.slow
@pytest.mark.parametrize("checkpoint", [BERT, SMOLLM, T5, ALBERT])
def test_a_real_folder_uploads_unchanged(checkpoint):
    original = loaded(checkpoint)
    files = {f"model/{path.name}": path.read_bytes() for path in original.origin.folder.iterdir() if path.is_file()}
    result = upload({"model.zip": zipped(files | {"__MACOSX/model/._vocab.txt": "x", "model/run.py": "1/0"})})
    assert (fingerprint(result.tokenizer), result.ignored) == (fingerprint(original), ())
    assert result.tokenizer.facts == original.facts
    assert not list(result.tokenizer.origin.folder.glob("*.py"))


@pytest.mark.slow
def test_a_preset_survives_saving_and_uploading_again():
    first = upload({"spiece.model": content(ALBERT, "spiece.model")}, preset="bigbird", do_lower_case=True).tokenizer
    again = upload({"saved.zip": save_zip(first)}).tokenizer
    assert ids(first, SAMPLES[0]) == [2, 24, 23, 21, 10956, 7911, 3]
    assert fingerprint(again) == fingerprint(first)
    assert 'from_pretrained("spiece-model-bigbird-tokenizer")' in public(first).inspect("a").snippet


def test_loose_bpe_files_and_a_python_tokenizer(python_tokenizer_folder):
    pair = upload({"vocab.bpe": content(GPT2, "merges.txt"), "encoder.json": content(GPT2, "vocab.json")}).tokenizer
    assert (pair.name, ids(pair, SAMPLES[1])) == ("encoder.json", ids(loaded(GPT2), SAMPLES[1]))
    byt5 = loaded(python_tokenizer_folder)
    assert ids(upload({"byt5.zip": save_zip(byt5)}).tokenizer, SAMPLES[1]) == ids(byt5, SAMPLES[1])


def test_files_go_with_the_tokenizer_or_the_failure(scratch):
    tokenizer = upload({"vocab.txt": WORDS}).tokenizer
    assert tokenizer.origin.folder.is_relative_to(scratch) and public(tokenizer).inspect("a").to_dict()["rows"]
    del tokenizer
    gc.collect()
    with pytest.raises(TokenloupeError, match="UNK"):
        upload({"vocab.txt": "a\nb\n"})
    assert not list(scratch.iterdir())


@pytest.mark.parametrize("holder", ["tokenizer_config.json", "special_tokens_map.json"])
@pytest.mark.parametrize("key", ["vocab", "vocab_file", "tokenizer_file", "init_inputs", "fast_tokenizer_files"])
def test_a_config_cannot_name_a_path(holder, key, tmp_path):
    private = {"tokenizer.json": tiny_pipeline()} if "tokenizer" in key else {"vocab.txt": WORDS + "private\n"}
    path = str(write(tmp_path, private))
    files = {"vocab.txt": WORDS, "tokenizer_config.json": BERT_CLASS}
    files[holder] = files.get(holder, {}) | {key: [path] if key.endswith("s") else path}
    result = upload(files)
    assert list(result.ignored) == [f"“{key}” in {holder}"]
    assert result.tokenizer.size == len(WORDS.split())


def test_a_tokenizer_json_cannot_name_a_path(tmp_path):
    model = {
        "type": "WordPiece",
        "unk_token": "[UNK]",
        "continuing_subword_prefix": "##",
        "max_input_chars_per_word": 9,
    }
    pipeline = tiny_pipeline(model=model | {"vocab": str(write(tmp_path, {"vocab.txt": WORDS}))})
    with pytest.raises(TokenloupeError, match=r"tokenizer\.json cannot be read"):
        upload({"tokenizer.json": pipeline, "tokenizer_config.json": BERT_CLASS})


def replacing(pattern, text="", times=1):
    step = {"type": "Replace", "pattern": pattern, "content": text}
    return tiny_pipeline(normalizer={"type": "Sequence", "normalizers": [step] * times})


def with_model(**changes):
    return tiny_pipeline(model=tiny_pipeline()["model"] | changes)


SPACE = {
    "id": 4,
    "content": " ",
    "single_word": False,
    "lstrip": False,
    "rstrip": True,
    "normalized": False,
    "special": False,
}
TEXT = {"Sequence": {"id": "A", "type_id": 0}}
TEMPLATE = {"type": "TemplateProcessing", "single": [TEXT] * 9, "pair": [TEXT], "special_tokens": {}}
STRAY_ENDS = {"type": "BertProcessing", "cls": ["a", 1], "sep": ["b", 99]}
REFUSED = [
    ({"tokenizer.json": replacing({"Regex": "(x+)+y"})}, r"pattern “\(x\+\)\+y”"),
    ({"tokenizer.json": replacing({"Regex": "x+y"}), "tokenizer_config.json": BERT_CLASS}, "pattern"),
    ({"tokenizer.json": replacing({"String": "x"}, "xxx", times=5)}, "243 characters made from one"),
    ({"tokenizer.json": replacing({"Regex": "x?"}, "y", times=9)}, "512 characters made from one"),
    ({"tokenizer.json": replacing({"String": "x"}, times=99)}, "steps in its stages"),
    ({"tokenizer.json": tiny_pipeline(post_processor=TEMPLATE)}, "copies of one text"),
    ({"tokenizer.json": tiny_pipeline(post_processor=STRAY_ENDS)}, "inserts ID 99"),
    ({"tokenizer.json": tiny_pipeline(added_tokens=[SPACE])}, "also strips white space"),
    ({"tokenizer.json": with_model(vocab={"[UNK]": 0, "a": 1, "b": 700_000})}, "700,00. entries"),
    ({"tokenizer.json": with_model(vocab={"[UNK]": 0, "a": 1, "b" * 2000: 2})}, "characters in one entry"),
    ({"tokenizer.json": with_model(filler=[[]] * 100_000)}, "data that no tokenizer uses"),
    ({"vocab.txt": WORDS, "tokenizer_config.json": {"tokenizer_class": "AutoModel"}}, "not a tokenizer class"),
    ({"vocab.txt": WORDS, "tokenizer_config.json": {"auto_map": {"AutoTokenizer": ["a.B", None]}}}, "never run"),
    ({"vocab.txt": WORDS, "t.zip": zipped({"vocab.txt": WORDS})}, "one zip, or loose files"),
]  # fmt: skip


@pytest.mark.parametrize(("files", "message"), REFUSED, ids=[message for _, message in REFUSED])
def test_what_could_swamp_the_server_is_refused(files, message):
    with pytest.raises(TokenloupeError, match=message):
        upload(files)


def test_padding_built_into_the_file_is_not_applied():
    padding = {"strategy": {"Fixed": 10**10}, "direction": "Right", "pad_id": 0, "pad_type_id": 0, "pad_token": "[UNK]"}
    result = public(upload({"tokenizer.json": tiny_pipeline(padding=padding)}).tokenizer).inspect("a b").to_dict()
    assert result["rows"][0]["input_ids"] == [1, 2]


LETTERS = r"[^\r\n\p{L}\p{N}]?"
UPPER, LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
CLITIC = "(?i:'s|'t|'re|'ve|'m|'ll|'d)"
REST = r"\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"


@pytest.mark.parametrize(
    "pattern",
    [
        r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+",
        rf"{CLITIC}|{LETTERS}\p{{L}}+|{REST}",
        rf"{LETTERS}{UPPER}*{LOWER}+{CLITIC}?|{LETTERS}{UPPER}+{LOWER}*{CLITIC}?|{REST}",
        r" ?[^(\s|[.,!?…。，、।۔،])]+",
        r"<\|startoftext\|>|[\p{L}]+|[\p{N}]|[^\s\p{L}\p{N}]+",
        r"\w+(?:'\w)?|(?:\r?\n)+| {2,}",
        "|".join(f"<extra_id_{number}>" for number in range(50)),
        *LINEAR_PATTERNS.values(),
        # DeepSeek-V3 and Seed-Coder write their line ends as characters, not as escapes.
        "[^\r\n\\p{L}\\p{P}\\p{S}]?[\\p{L}\\p{M}]+| ?[\\p{P}\\p{S}]+[\r\n]*|\\s*[\r\n]+|\\s+(?!\\S)|\\s+",
        # Kimi-K2, EXAONE, Ling, Chameleon and Falcon.
        r"[\p{Han}]+|" + split_patterns.O200K.replace(r"\p{M}]", r"\p{M}&&[^\p{Han}]]"),
        rf"{CLITIC}|{LETTERS}(?:\p{{L}}\p{{M}}*(?: \p{{L}}\p{{M}}*)*)+|{REST}",
        r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]++[\r\n]*|\s*[\r\n]|\s+(?!\S)|\s+",
        "<sentinel:[0-9]+>",
        "[0-9][0-9][0-9]",
        *(getattr(split_patterns, name) for name in ("LLAMA_3", "QWEN", "O200K", "TEKKEN", "CL100K", "R50K")),
    ],
)
def test_the_patterns_of_real_tokenizers_are_accepted(pattern):
    assert steps_per_character(pattern) < 250


@pytest.mark.parametrize(
    "pattern",
    [
        *[
            "(a+)+$",
            "a*b",
            r"\s+$",
            r" +\z",
            "(a|a)*b",
            "(?=a+)",
            r"(a)\1",
            "(?x)a + b",
            "a+b{1,3}?",
            "(a+|b)c",
            "[]a]+",
            "(a+){2}",
            "(a+b)+",
            "(ba+)+c",
        ],
        *[r"\s*[\r\n]+", r"(?:\s+(?!\S))x", "(a|a){40}b", "a?" * 40 + "b", "(a{99}){99}", "(" * 99 + "a" + ")" * 99],
    ],
)
def test_slow_or_unreadable_patterns_are_not(pattern):
    assert steps_per_character(pattern) > MAX_PATTERN_STEPS


@pytest.mark.parametrize("pattern", ["a?", "a*", "(?=a)", "a|", r"\b", "^", "a{0,2}", "a", "a+b?", "a{2}|b", " {2,}"])
def test_matching_nothing_is_told_from_matching_something(pattern):
    inserted = len(normalizers.Replace(Regex(pattern), "_").normalize_str("x ax")) > 4
    assert can_match_nothing(pattern) == inserted


@pytest.mark.parametrize(("slow", "quick"), LINEAR_PATTERNS.items())
def test_a_slow_pattern_is_swapped_for_its_equal(slow, quick):
    tokenizer = upload({"tokenizer.json": replacing({"Regex": slow}), "tokenizer_config.json": {}}).tokenizer
    assert json.dumps(quick) in json.dumps(tokenizer.stage_config("normalizer"))
    for text in ["", "   ", " a  b  ", "a \n ", "a"]:
        assert tokenizer.backend.normalizer.normalize_str(text) == normalizers.Replace(Regex(slow), "").normalize_str(
            text
        )


@pytest.mark.parametrize(("slow", "quick"), LINEAR_PATTERNS.items())
@given(st.lists(st.sampled_from([*" \n\t\u00a0▁a_.1٣²", "   ", "123", "45", "\r\n"]), max_size=12).map("".join))
def test_a_quick_pattern_splits_every_text_as_the_slow_one_does(slow, quick, text):
    first, second = (pre_tokenizers.Split(Regex(one), "isolated").pre_tokenize_str(text) for one in (slow, quick))
    assert first == second


def test_an_oversized_upload_is_refused():
    with pytest.raises(TokenloupeError, match=r"vocab\.txt” is 101\.0 MB"):
        upload({"vocab.txt": bytes(101 * 2**20)})
