"""A tokenizer in memory loads with its added tokens, and is never changed."""

from importlib.metadata import version

import pytest
import tiktoken
from tokenizers import Tokenizer, normalizers, pre_tokenizers

from tests.engine.own_files import SAMPLES, TINY_RANKS, content, ids
from tests.support import BERT, GPT2, SMOLLM, T5, loaded
from tokenloupe import TokenloupeError, load
from tokenloupe.loading.pretrained import import_transformers

TEXTS = [*SAMPLES, "a zorp <x> b"]
# These versions copy a saved Unigram model through JSON as they load it, so a tie can break the other way.
ROUNDS_SAVED_SCORES = version("transformers") in ("5.6.0", "5.16.1")


def snippet_ids(result):
    exec(result.snippet, scope := {})
    return scope["encoding"]["input_ids"]


@pytest.mark.slow
@pytest.mark.parametrize("checkpoint", [BERT, SMOLLM, T5, "python"])
def test_a_transformers_tokenizer_is_copied(checkpoint, python_tokenizer_folder):
    folder = loaded(python_tokenizer_folder if checkpoint == "python" else checkpoint).origin.folder
    theirs = import_transformers().AutoTokenizer.from_pretrained(folder)
    theirs.add_tokens(["zorp"])
    theirs.add_special_tokens({"pad_token": "<x>"})
    theirs.padding_side = "left"
    expected = theirs(TEXTS, padding=True, truncation=True, max_length=24)["input_ids"]
    before = theirs.backend_tokenizer.to_str() if checkpoint != "python" else None
    ours = load(theirs)
    result = ours.inspect(TEXTS, padding=True, truncation=True, max_length=24)
    assert [row.input_ids for row in result.rows] == expected
    assert (checkpoint == T5 and ROUNDS_SAVED_SCORES) or snippet_ids(result) == expected
    assert len(ids(ours, "a " * 50)) > 24 and ours.chat_template == theirs.chat_template
    assert ours.facts.embedding_rows == load(folder).facts.embedding_rows and not ours.facts.file_truncation
    assert load(theirs, pad_token="zorp").special_token("pad") == "zorp" and theirs.pad_token == "<x>"
    assert before is None or theirs.backend_tokenizer.to_str() == before
    theirs.add_tokens(["later"])
    assert ours.size == load(folder).size + 2


def test_a_changed_stage_is_kept_and_not_shared():
    theirs = import_transformers().AutoTokenizer.from_pretrained(loaded(BERT).origin.folder)
    theirs.backend_tokenizer.normalizer = normalizers.BertNormalizer(lowercase=False)
    ours = load(theirs)
    theirs.backend_tokenizer.normalizer.lowercase = True
    assert snippet_ids(ours.inspect("Cat")) == ids(ours, "Cat") == [101, 100, 102]


@pytest.mark.slow
@pytest.mark.parametrize("checkpoint", [GPT2, T5])
def test_a_rust_tokenizer_keeps_its_ids_and_its_settings(checkpoint):
    theirs = Tokenizer.from_buffer(content(checkpoint, "tokenizer.json"))
    theirs.add_tokens(["zorp"])
    theirs.add_special_tokens(["<x>"])
    expected = [theirs.encode(text).ids for text in TEXTS]
    theirs.enable_truncation(4)
    before = theirs.to_str()
    result = load(theirs).inspect(TEXTS)
    assert [row.input_ids for row in result.rows] == expected == snippet_ids(result)
    assert theirs.to_str() == before and result.tokenizer.facts.file_truncation == 4


def test_an_encoding_of_ones_own_keeps_its_special_tokens():
    theirs = tiktoken.Encoding("own", pat_str=r"\S+|\s", mergeable_ranks=TINY_RANKS, special_tokens={"<x>": 300})
    result = load(theirs).inspect(TEXTS)
    assert [row.input_ids for row in result.rows] == theirs.encode_batch(TEXTS, allowed_special="all")
    assert snippet_ids(result) == [row.input_ids for row in result.rows]


def test_what_cannot_be_copied_is_named():
    class Splitter:
        def pre_tokenize(self, _):
            pass

    theirs = Tokenizer.from_buffer(content(BERT, "tokenizer.json"))
    theirs.pre_tokenizer = pre_tokenizers.PreTokenizer.custom(Splitter())
    with pytest.raises(TokenloupeError, match="written in Python"):
        load(theirs)
    with pytest.raises(TokenloupeError, match="cannot take a dict"):
        load({})
