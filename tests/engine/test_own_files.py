"""Files, folders and presets give the reference libraries' IDs, and keep them when saved."""

import argparse
import io
import os
import unicodedata
import zipfile

import pytest
import sentencepiece
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer as RustTokenizer

from tests.engine.own_files import SAMPLES, SENTENCE, content, ids, tiny_pipeline, trained, write, zipped
from tests.support import (
    ALBERT,
    BERT,
    BERT_CASED,
    GPT2,
    MODERNBERT,
    ROBERTA,
    SMOLLM,
    T5,
    loaded,
    reference,
    texts,
)
from tokenloupe import TokenloupeError, load
from tokenloupe.cli.checkpoint_options import add_checkpoint_options, load_checkpoint
from tokenloupe.describing.parts import fingerprint
from tokenloupe.loading import converted, saving
from tokenloupe.loading.editing import NewToken, edit, editing_code
from tokenloupe.loading.pretrained import import_transformers
from tokenloupe.loading.saving import save_zip, saved_name

pytestmark = pytest.mark.slow

ROBERTA_ENDS = {"cls_token": "<s>", "sep_token": "</s>"}
ROBERTA_FILES = {"vocab.json": "vocab.json", "merges.txt": "merges.txt"}
KINDS = {
    "vocab.txt": (BERT, {"vocab.txt": "vocab.txt"}, {}),
    "cased": (BERT_CASED, {"my words (1).txt": "vocab.txt"}, {"do_lower_case": False}),
    "vocab.json": (ROBERTA, ROBERTA_FILES, {}),
    "encoder.json": (GPT2, {"vocab.bpe": "merges.txt", "encoder.json": "vocab.json"}, {}),
    "tokenizer.json": (BERT, {"tokenizer.json": "tokenizer.json"}, {}),
    "spm": (T5, {"source.spm": "spiece.model"}, {}),
    "skep": (BERT, {"vocab.txt": "vocab.txt"}, {"preset": "skep"}),
    "skep-roberta": (ROBERTA, ROBERTA_FILES, {"preset": "skep-roberta", **ROBERTA_ENDS}),
    "bigbird": (ALBERT, {"spiece.model": "spiece.model"}, {"preset": "bigbird", "do_lower_case": True}),
}


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    kept = {}

    def get(kind):
        if kind not in kept:
            checkpoint, names, options = KINDS[kind]
            files = {name: content(checkpoint, original) for name, original in names.items()}
            kept[kind] = load(write(tmp_path_factory.mktemp("own"), files), **options)
        return kept[kind]

    return get


@pytest.fixture(scope="module")
def t5_library():
    return sentencepiece.SentencePieceProcessor(model_proto=content(T5, "spiece.model"))


def run_snippet(code):
    scope = {}
    exec(code, scope)
    return scope


def reloaded(tokenizer, folder):
    zipfile.ZipFile(io.BytesIO(save_zip(tokenizer))).extractall(folder)
    return import_transformers().AutoTokenizer.from_pretrained(folder / saved_name(tokenizer))


@pytest.mark.parametrize("kind", ["vocab.txt", "cased", "vocab.json", "encoder.json", "tokenizer.json"])
@given(text=texts, pair=texts.filter(bool))
def test_bare_files_encode_like_their_checkpoint(own, kind, text, pair):
    # RoBERTa's saved files make <mask> swallow the space before it, which its vocabulary files cannot say.
    text, pair = text.replace("<mask>", "mask"), pair.replace("<mask>", "mask")
    expected, [row] = reference(KINDS[kind][0])(text, pair), own(kind).inspect(text, pair).rows
    assert (row.input_ids, row.token_type_ids) == (expected["input_ids"], expected.get("token_type_ids"))


@pytest.mark.parametrize("kind", KINDS)
def test_saved_zip_and_snippet_give_the_same_ids(own, kind, tmp_path):
    tokenizer = own(kind)
    result = tokenizer.inspect(SAMPLES, SAMPLES[::-1], truncation=True, max_length=24)
    saved = reloaded(tokenizer, tmp_path)(SAMPLES, SAMPLES[::-1], truncation=True, max_length=24)
    for encoding in (saved, run_snippet(result.snippet)["encoding"]):
        assert encoding["input_ids"] == [row.input_ids for row in result.rows]
        assert encoding.get("token_type_ids", [None] * len(SAMPLES)) == [row.token_type_ids for row in result.rows]


@pytest.mark.parametrize("checkpoint", [BERT, SMOLLM, T5])
def test_a_saved_checkpoint_loads_as_a_zip_with_the_same_fingerprint(checkpoint, tmp_path):
    saved = save_zip(loaded(checkpoint))
    again = load(write(tmp_path, {"saved.zip": saved}))
    assert fingerprint(again) == fingerprint(loaded(checkpoint))
    assert again.pretrained.chat_template == loaded(checkpoint).pretrained.chat_template
    archive = zipfile.ZipFile(io.BytesIO(saved))
    assert not any(b"snapshots/" in archive.read(name) for name in archive.namelist())


def test_a_python_tokenizer_can_be_edited_and_saved(python_tokenizer_folder, tmp_path):
    edited = edit(loaded(python_tokenizer_folder), [NewToken("puppet")])
    assert reloaded(edited, tmp_path)(SENTENCE)["input_ids"] == ids(edited, SENTENCE)
    assert len(ids(edited, SENTENCE)) == len(ids(loaded(python_tokenizer_folder), SENTENCE)) - 5


def test_presets_give_paddlenlps_ids(own):
    assert ids(own("skep"), SENTENCE) == [101, 2002, 2001, 1037, 13997, 11510, 102]
    assert own("skep").inspect("a", "b").rows[0].token_type_ids == [0, 0, 0, 1, 1]
    [row] = own("skep-roberta").inspect(SENTENCE, "no").to_dict()["rows"]
    assert (row["input_ids"], row["token_type_ids"]) == ([0, 894, 21, 10, 32986, 9306, 254, 2, 2, 2362, 2], None)
    assert ids(own("bigbird"), SENTENCE) == [2, 24, 23, 21, 10956, 7911, 3]
    assert ids(own("bigbird"), "he [MASK] a", "he") == [2, 24, 4, 21, 3, 24, 3]


@given(st.characters(categories=["Sm", "Sc", "So"], max_codepoint=0x27FF) | st.sampled_from("²µºŋ〇"))
def test_skep_makes_a_word_of_each_symbol(own, symbol):
    spaced = ids(loaded(BERT), f"a {unicodedata.normalize('NFD', symbol)} 5")
    assert ids(own("skep"), f"a{symbol}5") == spaced


def test_skep_differs_from_bert(own):
    assert own("skep").inspect("€5").rows[0].tokens[1:-1] == ["€", "5"]
    assert own("vocab.txt").inspect("€5").rows[0].tokens[1:-1] == ["€", "##5"]
    assert ids(own("skep"), "ΟΔΟΣ") == ids(loaded(BERT), "ΟΔΟΣ".lower()) != ids(loaded(BERT), "ΟΔΟΣ")


def test_presets_work_on_a_hub_name_and_a_folder():
    doubled = load(BERT, preset="skep", add_two_sep_token_inter=True, need_token_type_id=False)
    assert (ids(doubled, "a", "b"), doubled.inspect("a").rows[0].token_type_ids) == (
        [101, 1037, 102, 102, 1038, 102],
        None,
    )
    assert (doubled.facts.embedding_rows, doubled.max_length, doubled.origin.commit) == (
        30522,
        512,
        loaded(BERT).origin.commit,
    )
    only_pipeline = load(loaded(MODERNBERT).origin.folder, preset="skep-roberta")
    assert only_pipeline.inspect("a", "b").rows[0].tokens == ["[CLS]", "a", "[SEP]", "[SEP]", "b", "[SEP]"]


@pytest.mark.parametrize(
    ("checkpoint", "options", "tokens"),
    [
        (BERT, {"do_lower_case": False}, "[CLS] [UNK] [SEP] [UNK] [SEP]"),
        (BERT, {"cls_token": "[unused0]", "unk_token": "[unused1]"}, "[unused0] he [SEP] [unused1] [SEP]"),
        (ROBERTA, {"do_lower_case": True, "add_two_sep_token_inter": False}, "<s> he </s> ðŁ ¦ ī </s>"),
        (GPT2, {"sep_token": "<|endoftext|>", "add_prefix_space": True}, "ĠHe <|endoftext|> ĠðŁ ¦ ī <|endoftext|>"),
    ],
)
def test_options_take_effect_on_a_checkpoint(checkpoint, options, tokens):
    result = load(checkpoint, **options).inspect("He", "🦉")
    assert result.rows[0].tokens == tokens.split()
    assert run_snippet(result.snippet)["encoding"]["input_ids"] == result.rows[0].input_ids


@given(
    st.lists(st.sampled_from([*" ".join(SAMPLES).replace("-", "").split(), " ", "  ", "\n", "½", "\u200b"])).map(
        " ".join
    )
)
def test_sentencepiece_ids_are_the_librarys(own, t5_library, text):
    assert ids(own("spm"), text) == t5_library.encode(text)


def test_scores_survive_conversion_and_saving_to_the_last_bit(own, t5_library, tmp_path):
    # The ways to cut a run of dashes have equal scores, so an error of one bit picks another.
    runs = ["-" * length for length in range(1, 20)]
    assert [ids(own("spm"), run) for run in runs] == t5_library.encode(runs)
    assert reloaded(own("spm"), tmp_path)(runs)["input_ids"] == t5_library.encode(runs)


@pytest.mark.parametrize(
    "settings",
    [
        {"model_type": "bpe"},
        {
            "model_type": "bpe",
            "byte_fallback": True,
            "normalization_rule_name": "identity",
            "remove_extra_whitespaces": False,
        },
        {"model_type": "char"},
        {"model_type": "word"},
        {"model_type": "unigram", "add_dummy_prefix": False, "user_defined_symbols": ["pet"], "unk_piece": "[UNK]"},
    ],
)
def test_every_type_of_sentencepiece_model(settings, tmp_path):
    model, lines = trained(**settings)
    library, tokenizer = (
        sentencepiece.SentencePieceProcessor(model_proto=model),
        load(write(tmp_path, {"m.model": model})),
    )
    samples = lines + SAMPLES
    if settings["model_type"] == "word":
        samples = [" ".join(word for word in line.split() if library.encode(word) != [0]) for line in samples]
    assert [row.input_ids for row in tokenizer.inspect(samples).rows] == library.encode(samples)


def test_a_sentencepiece_model_that_cannot_be_followed_is_refused(tmp_path):
    with pytest.raises(TokenloupeError, match=r"m\.model uses SentencePiece settings"):
        load(write(tmp_path, {"m.model": trained(treat_whitespace_as_suffix=True)[0]}))


def test_a_tokenizer_json_keeps_its_own_ids(tmp_path):
    path = write(tmp_path, {"tokenizer.json": content(T5, "tokenizer.json")})
    library = RustTokenizer.from_file(str(path))
    assert [row.input_ids for row in load(path).inspect(SAMPLES).rows] == [library.encode(one).ids for one in SAMPLES]


@pytest.mark.parametrize("config", [None, {"tokenizer_class": "BertTokenizer"}])
def test_a_bom_and_crlf_change_nothing(own, config, tmp_path):
    write(tmp_path, {"vocab.txt": b"\xef\xbb\xbf" + content(BERT, "vocab.txt").replace(b"\n", b"\r\n")})
    if config:
        write(tmp_path, {"tokenizer_config.json": config})
    assert fingerprint(load(tmp_path)) == fingerprint(own("vocab.txt"))


def half(checkpoint, name):
    whole = content(checkpoint, name)
    return whole[: whole.index(b"\n", len(whole) // 2) + 1] if name.endswith(".txt") else whole[: len(whole) // 2]


WORDS = "[UNK]\n[CLS]\n[SEP]\na\nb\nc\n"
ONE, STRAY = {"Sequence": {"id": "A", "type_id": 0}}, {"SpecialToken": {"id": "x", "type_id": 0}}
BROKEN_PAIR = {"type": "TemplateProcessing", "single": [ONE], "pair": [ONE, STRAY], "special_tokens": {}}
HUGE_ID = tiny_pipeline(model={"type": "WordLevel", "vocab": {"a": 0, "b": 4 * 10**9}, "unk_token": "a"})
EMPTY_UNKNOWN = {"tokenizer_class": "BertTokenizer", "unk_token": ""}
BAD_FILES = [
    (lambda: {"tokenizer.json": tiny_pipeline(post_processor=BROKEN_PAIR)}, {}, "uses “x” and gives it no ID"),
    (lambda: {"tokenizer.json": half(BERT, "tokenizer.json")}, {}, "tokenizer.json .* cut off"),
    (lambda: {"tokenizer.json": {"a": 1}}, {}, "tokenizer.json has no model"),
    (lambda: {"tokenizer.json": tiny_pipeline(normalizer={"type": "No"})}, {}, "tokenizer.json cannot be read"),
    (lambda: {"spiece.model": half(ALBERT, "spiece.model")}, {}, "spiece.model is not a whole"),
    (lambda: {"spiece.model": "version https://git-lfs"}, {}, "spiece.model is a Git LFS pointer"),
    (
        lambda: {"vocab.json": content(GPT2, "vocab.json"), "merges.txt": half(GPT2, "merges.txt")},
        {},
        "merges.txt looks cut off",
    ),
    (lambda: {"vocab.json": {"a": 0, "b": 1}, "merges.txt": "a b"}, {}, "Line 1 of merges.txt"),
    (lambda: {"tokenizer.json": HUGE_ID}, {}, "gives “b” the ID 4,000,000,000"),
    (lambda: {"t.zip": zipped({"tokenizer.json": HUGE_ID, "tokenizer_config.json": {}})}, {}, "the ID 4,000,000,000"),
    (
        lambda: {"t.zip": zipped({"vocab.txt": WORDS, "tokenizer_config.json": EMPTY_UNKNOWN})},
        {},
        "unk_token of t.zip is empty",
    ),
    (lambda: {"vocab.json": {"a": 0}}, {}, "partner file, merges.txt"),
    (lambda: {"vocab.bpe": "a b"}, {}, "partner file, encoder.json"),
    (lambda: {"vocab.json": {"a": "b"}, "merges.txt": "a b"}, {}, "vocab.json is not a table"),
    (lambda: {"vocab.txt": ""}, {}, "vocab.txt.* is empty"),
    (lambda: {"vocab.txt": (WORDS + "欢迎\n光临\n" * 50).encode()[:-2]}, {}, "vocab.txt.* cut off"),
    (lambda: {"vocab.txt": "<!DOCTYPE html>"}, {}, "vocab.txt is a web page"),
    (lambda: {"vocab.txt": "a\nb\n"}, {}, r"unk_token “\[UNK\]” is not in the vocabulary of vocab.txt"),
    (lambda: {"vocab.txt": WORDS}, {"mask_token": "<m>"}, "mask_token “<m>” is not in"),
    (lambda: {"vocab.txt": WORDS}, {"preset": "bigbird"}, "bigbird needs a SentencePiece"),
    (lambda: {"vocab.txt": WORDS}, {"preset": "skip"}, "preset cannot be 'skip'"),
    (lambda: {"vocab.txt": WORDS}, {"do_lower_case": "no"}, "do_lower_case cannot be"),
    (
        lambda: {"vocab.json": {"<s>": 0}, "merges.txt": "#version: 0.2"},
        {"preset": "skep-roberta"},
        r"\[SEP\]” is not in",
    ),
    (lambda: {"weights.pkl": b"\x80\x04"}, {}, "weights.pkl” is not a tokenizer file"),
    (lambda: {"t.zip": zipped({"vocab.txt": WORDS})[:-30]}, {}, "t.zip” is not a zip"),
    (lambda: {"t.zip": zipped({"notes.md": "a"})}, {}, "t.zip” has no tokenizer files"),
    (lambda: {"t.zip": zipped({"a/vocab.txt": WORDS, "b/vocab.txt": WORDS})}, {}, "several tokenizers, in a and b"),
    (lambda: {"t.zip": zipped({"vocab.txt": WORDS, "../vocab.txt": WORDS})}, {}, "points outside the archive"),
    (lambda: {"t.zip": zipped({"vocab.txt": bytes(101 * 2**20)})}, {}, "t.zip” unpacks to 101.0 MB.* 100 MB"),
    (
        lambda: {"t.zip": zipped({"tokenizer.json": "{", "tokenizer_config.json": {}})},
        {},
        "tokenizer.json is not valid",
    ),
    (lambda: {"t.zip": zipped({"vocab.txt": WORDS, "tokenizer_config.json": "{"})}, {}, "tokenizer_config.json is not"),
]


@pytest.mark.parametrize(("files", "options", "message"), BAD_FILES, ids=[case[2] for case in BAD_FILES])
def test_a_bad_file_is_named(files, options, message, tmp_path):
    with pytest.raises(TokenloupeError, match=message):
        load(write(tmp_path, files()), **options)


def test_weights_beside_a_vocabulary_are_passed_over_but_a_huge_vocabulary_is_named(tmp_path):
    os.truncate(write(tmp_path, {"classifier.model": "", "vocab.txt": WORDS}), 101 * 2**20)
    assert ids(load(tmp_path), "a") == [1, 3, 2]
    os.truncate(tmp_path / "vocab.txt", 101 * 2**20)
    with pytest.raises(TokenloupeError, match=r"vocab\.txt” is 101\.0 MB"):
        load(tmp_path)


def test_a_checkpoint_refuses_a_special_token_that_it_lacks():
    with pytest.raises(TokenloupeError, match=r"pad_token “<pad>” is not in .* It has \[PAD\]"):
        load(BERT, pad_token="<pad>")


def test_converted_folders_are_bounded_and_repaired(tmp_path, monkeypatch):
    monkeypatch.setenv("TOKENLOUPE_CACHE", str(cache := tmp_path / "cache"))
    monkeypatch.setattr(converted, "MAX_FOLDERS", 2)
    write(cache, {"mine.txt": "kept"})
    for word in "xyz":
        folder = load(write(tmp_path, {"vocab.txt": WORDS + word})).origin.folder
    assert len(list(cache.iterdir())) == 3 and (cache / "mine.txt").exists()
    (folder / "tokenizer.json").write_text("{")
    assert ids(load(tmp_path / "vocab.txt"), "z") == [1, 6, 2]


def test_a_vocabulary_of_one_long_entry_is_a_vocabulary(tmp_path):
    assert load(write(tmp_path, {"vocab.txt": "[UNK]\n[CLS]\n[SEP]\n" + "x" * 1_025})).size == 4


def test_a_folder_with_its_tokenizer_in_a_subfolder(tmp_path):
    write(tmp_path / "tokenizer", {"vocab.txt": WORDS})
    assert ids(load(tmp_path), "a") == ids(load(tmp_path, subfolder="tokenizer"), "a") == [1, 3, 2]


def test_a_failed_save_does_not_block_the_next(tmp_path, monkeypatch):
    def write_one(files, folder):
        write(folder, dict([next(iter(files.items()))]))
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(TokenloupeError, match="No space left"):
        patch.setattr(saving, "write_files", write_one)
        saving.save_folder(loaded(BERT), tmp_path / "out")
    saving.save_folder(loaded(BERT), tmp_path / "out")
    assert ids(load(tmp_path / "out"), "a") == ids(loaded(BERT), "a")


def test_flags_load_and_save(tmp_path):
    add_checkpoint_options(parser := argparse.ArgumentParser())
    path, out = write(tmp_path, {"vocab.txt": WORDS}), tmp_path / "out"
    flags = ["--preset", "skep", "--no-do-lower-case", "--add-two-sep-token-inter", "--cls-token", "c"]
    arguments = parser.parse_args(["-c", str(path), *flags, "--save-tokenizer", str(out)])
    assert ids(load_checkpoint(arguments), "A", "b") == ids(load(out), "A", "b") == [5, 0, 2, 2, 4, 2]
    with pytest.raises(TokenloupeError, match="already has files"):
        load_checkpoint(arguments)


@pytest.mark.parametrize("checkpoint", [BERT, GPT2])
def test_an_edit_is_private_and_equals_transformers(checkpoint, tmp_path):
    original, text = loaded(checkpoint), "a zorp  zorps <x> b"
    tokens = [NewToken("zorp", single_word=True, lstrip=True), NewToken("<x>", rstrip=True, special=True)]
    edited = edit(original, tokens, pad_token="<fill>")
    expected = ids(edited, text, padding="max_length", max_length=12)
    assert [expected.count(original.size + offset) for offset in (0, 1)] == [1, 1] and expected[-1] == original.size + 2
    for other in (
        run_snippet(editing_code(original.origin, tokens, pad_token="<fill>"))["tokenizer"],
        reloaded(edited, tmp_path),
    ):
        assert other(text, padding="max_length", max_length=12)["input_ids"] == expected
    assert edited.facts == original.facts
    assert ids(original, text) == reference(checkpoint)(text)["input_ids"]
    assert (
        original.pretrained.pad_token == reference(checkpoint).pad_token and len(original.pretrained) == original.size
    )
