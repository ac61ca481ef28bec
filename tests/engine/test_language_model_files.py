"""OpenAI's encodings, rank files and Mistral's files give the IDs of their makers' own libraries."""

import base64
import importlib
import json
import logging
import random
import runpy
import sys
import threading
from functools import cache
from types import SimpleNamespace
from unittest.mock import patch

import pyarrow.parquet as pq
import pytest
import sentencepiece
import tiktoken

from tests.engine.own_files import TINY_RANKS, ids, rank_file, tiny_tekken, write
from tests.real_files import wheel_file
from tests.support import FRAGMENTS, GPT2, loaded, shared_data
from tokenloupe import TokenloupeError, load
from tokenloupe.cli import main
from tokenloupe.describing.parts import fingerprint
from tokenloupe.loading import openai_encodings, ranks
from tokenloupe.loading.options import LoadOptions
from tokenloupe.loading.screening import load_upload

pytestmark = pytest.mark.slow

LLAMA_3 = "llama_models/llama3/tokenizer.model"
PIECES = [*FRAGMENTS, "1234567", "'S", "I'LL", "camelCase", "a/b\n", "\x85", "\u180e", "\u2028", "ſ", "\n\n  ", "\x1c"]


def awkward(count=1_500):
    generator = random.Random(0)
    return ["".join(generator.choices(PIECES, k=generator.randint(0, 12))) for _ in range(count)]


@cache
def xquad():
    table = pq.read_table(shared_data("xquad/xquad.parquet"))
    return sorted({*table["context"].to_pylist()[::8], *table["question"].to_pylist()[::8]})


def openai(name):
    shared_data("tiktoken")
    encoding = tiktoken.get_encoding(name)
    return loaded(name), encoding.encode_ordinary, encoding._special_tokens


def llama(version):
    path = wheel_file(f"llama_models/{version}/tokenizer.model")
    with patch.object(sys, "path", [*sys.path, str(path.parents[2])]):
        theirs = importlib.import_module(f"llama_models.{version}.tokenizer").Tokenizer(path)
    return loaded(path), lambda text: theirs.encode(text, bos=False, eos=False), theirs.special_tokens


def qwen(file):
    path = wheel_file(f"qwen_agent/utils/{file}")
    with patch.dict(sys.modules, {"qwen_agent.log": SimpleNamespace(logger=logging)}):
        theirs = runpy.run_path(str(path.with_name("tokenization_qwen.py")))["tokenizer"]

    def encode(text):
        return theirs.convert_tokens_to_ids(theirs.tokenize(text, allowed_special=set()))

    return loaded(path), encode, theirs.special_tokens


def tekken(file):
    """Mistral's library changes what transformers does, so this makes its one call to tiktoken instead."""
    path = wheel_file(f"mistral_common/data/{file}")
    data = json.loads(path.read_bytes())
    used = {base64.b64decode(entry["token_bytes"]): entry["rank"] + 1_000 for entry in data["vocab"][:130_072]}
    theirs = tiktoken.Encoding(file, pat_str=data["config"]["pattern"], mergeable_ranks=used, special_tokens={})
    return loaded(path), theirs.encode_ordinary, {"</s>": 2, "[INST]": 3, "<pad>": 11, "<SPECIAL_999>": 999}


def mistral_sentencepiece(file):
    path = wheel_file(f"mistral_common/data/{file}")
    return loaded(path), sentencepiece.SentencePieceProcessor(str(path)).encode, {"</s>": 2}


FILES = {
    "p50k_base": openai,
    "cl100k_base": openai,
    "o200k_base": openai,
    "llama3": llama,
    "llama4": llama,
    "qwen.tiktoken": qwen,
    "tekken_240911.json": tekken,
    "tokenizer.model.v1": mistral_sentencepiece,
    "mistral_instruct_tokenizer_240323.model.v3": mistral_sentencepiece,
}


@pytest.fixture(scope="module", params=FILES)
def pair(request):
    return FILES[request.param](request.param)


@pytest.mark.parametrize("texts", [awkward, xquad])
def test_ids_are_the_makers_own(pair, texts):
    tokenizer, encode, _ = pair
    rows = tokenizer.inspect(texts(), add_special_tokens=False, split_special_tokens=True).rows
    assert [text for text, row in zip(texts(), rows, strict=True) if row.input_ids != encode(text)] == []


def test_special_tokens_keep_their_ids(pair):
    tokenizer, _, specials = pair
    assert ids(tokenizer, "".join(specials), add_special_tokens=False) == list(specials.values())


def test_llama_3_gives_the_recorded_ids_after_its_bos():
    folder, tokenizer = shared_data("llama3-ids"), loaded(wheel_file(LLAMA_3))
    texts = (folder / "texts.inp").read_bytes().decode().split("\n__ggml_vocab_test__\n")[:-1]
    recorded = [[128_000, *map(int, line.split())] for line in (folder / "ids.out").read_text().splitlines()]
    assert len(texts) == 46 and [ids(tokenizer, text) for text in texts] == recorded
    assert tokenizer.facts.is_decoder_only and tokenizer.facts.stop_ids == {128_001, 128_008, 128_009}


def test_a_renamed_rank_file_with_windows_line_ends_uploads_as_itself():
    content = wheel_file(LLAMA_3).read_bytes().replace(b"\n", b"\r\n")
    uploaded = load_upload({"download (1)": content}, LoadOptions()).tokenizer
    assert fingerprint(uploaded) == fingerprint(loaded(wheel_file(LLAMA_3)))


def test_a_second_load_converts_nothing(tmp_path, monkeypatch):
    path = write(tmp_path, {"own.tiktoken": rank_file(TINY_RANKS)})
    assert ids(load(path, pattern=r"\S+"), "cat") == [ord("c"), 256]
    with monkeypatch.context() as patched:
        patched.delattr(ranks, "_last_merge")
        assert ids(load(path, pattern=r"\S+"), "cat") == [ord("c"), 256]
    path.write_bytes(rank_file(TINY_RANKS | {b"cat": 259}))
    assert ids(load(path, pattern=r"\S+"), "cat") == [259]


@pytest.mark.parametrize("pattern", [r"\d{1,2}+|\D", r"[a-z]+|\d", r"^\w|\w+$|\s", r"[$^]|\p{^N}+|\d+"])
def test_an_own_pattern_splits_as_in_tiktoken(pattern, tmp_path):
    theirs = tiktoken.Encoding("own", pat_str=pattern, mergeable_ranks=TINY_RANKS, special_tokens={})
    ours = load(write(tmp_path, {"tokenizer.model": rank_file(TINY_RANKS)}), pattern=pattern)
    for text in ["123123 cat\nat $12^", *awkward(100)]:
        assert ids(ours, text) == theirs.encode(text)


def test_openais_pattern_is_accepted_in_an_upload():
    shared_data("tiktoken")
    options = LoadOptions(pattern=tiktoken.get_encoding("cl100k_base")._pat_str)
    assert load_upload({"own.tiktoken": rank_file(TINY_RANKS)}, options).tokenizer.size == len(TINY_RANKS)


def test_a_tekken_file_may_name_its_special_tokens(tmp_path):
    named = [{"rank": rank, "token_str": token} for rank, token in enumerate(["<unk>", "<s>", "</s>", "[THINK]"])]
    tokenizer = load(write(tmp_path, {"tekken.json": tiny_tekken(special_tokens=named)}))
    assert ids(tokenizer, "[THINK]at<SPECIAL_4>12") == [1, 3, 276, 4, 20 + ord("1"), 20 + ord("2")]


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("tokenizer.model", rank_file(TINY_RANKS), {}, "rank file with 259 entries.* pattern"),
        ("a.tiktoken", rank_file(TINY_RANKS), {"pattern": "("}, "not a regular expression"),
        ("a.tiktoken", rank_file(TINY_RANKS), {"pattern": r"(?m:.+)"}, "means one thing to tiktoken"),
        ("a.tiktoken", rank_file(TINY_RANKS)[:-6], {"pattern": "."}, "Line 259 .* cut off"),
        ("a.tiktoken", rank_file({b"a": 0, b"b": 1}), {"pattern": "."}, "no entry for the byte 0x00"),
        ("a.tiktoken", rank_file(TINY_RANKS | {b"zz": 10**12}), {"pattern": "."}, "huge"),
        ("vocab.txt", "[UNK]\na\nb\n", {"pattern": "."}, "rank files only"),
        ("tekken.json", tiny_tekken(vocab=[]), {}, "not a whole tekken.json"),
        ("model.Q4.gguf", "x", {}, "GGUF .* source checkpoint .* paste the runtime's IDs"),
        ("sha256-0123", b"GGUF\x03\0\0\0", {}, "GGUF"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_followed_is_named(name, content, options, message, tmp_path):
    with pytest.raises(TokenloupeError, match=message):
        load(write(tmp_path, {name: content}), **options)


def test_model_names_are_tiktokens_and_gpt2_is_the_hubs():
    names = ["gpt-4o", "GPT-4", "gpt-4o-mini-2024-07-18", "p50k_edit", "gpt2", "gpt-2", GPT2, "bert-base-uncased"]
    found = ["o200k_base", "cl100k_base", "o200k_base", "p50k_edit", None, None, None, None]
    assert list(map(openai_encodings.encoding_name, names)) == found


def test_the_snippet_uses_tiktoken_and_ids_have_gaps():
    tokenizer, _, _ = openai("cl100k_base")
    result = tokenizer.inspect("In 123456 <|endofprompt|>")
    exec(result.snippet, scope := {})
    assert "tiktoken" in result.snippet and scope["encoding"]["input_ids"] == result.rows[0].input_ids
    assert tokenizer.highest_id == 100_276 and not tokenizer.has_id(100_256)


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("stride", [0, 1, 3])
def test_the_snippet_cuts_windows_with_tiktoken(side, stride):
    tokenizer, _, _ = openai("cl100k_base")
    settings = {"max_length": 4, "truncation": True, "return_overflowing_tokens": True}
    for words in range(12):
        result = tokenizer.inspect(" ".join("abcdefghijkl"[:words]), **settings, stride=stride, truncation_side=side)
        exec(result.snippet, scope := {})
        assert "AutoTokenizer" not in result.snippet
        assert scope["encoding"]["input_ids"] == [row.input_ids for row in result.rows]


def test_fetch_keeps_an_encoding_and_a_download_has_a_time_limit(tmp_path, monkeypatch):
    tokenizer, _, _ = openai("p50k_base")
    assert main(["fetch", "p50k_base"]) == 0
    done = threading.Event()
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr("tiktoken.load.read_file", lambda _: done.wait(30) and b"")
    monkeypatch.setattr(openai_encodings, "DOWNLOAD_SECONDS", 0.1)
    assert ids(load("text-davinci-003"), "    cat") == ids(tokenizer, "    cat")
    with pytest.raises(TokenloupeError, match=r"o200k_harmony is not downloaded yet.* took too long"):
        load("o200k_harmony")
    done.set()
