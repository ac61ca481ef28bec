"""Cutting at spaces must give transformers' IDs wherever `cutting_is_exact` says so."""

import re
from functools import cache
from itertools import accumulate

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import AddedToken, Regex, models, normalizers, pre_tokenizers
from tokenizers import Tokenizer as RustTokenizer

from tests.support import (
    ALBERT,
    BERT,
    BERT_CASED,
    FRAGMENTS,
    GPT2,
    MODERNBERT,
    ROBERTA,
    SMOLLM,
    T5,
    XLMR,
    loaded,
    reference,
)
from tokenloupe.auditing.counting import shortcut
from tokenloupe.core import cutting
from tokenloupe.data.arrays import strings
from tokenloupe.loading.custom import from_backend

SPACING = [" "] * 12 + [*"\u3000\u2003\x85\x1f\u0301\u0600\u180e¨Σ'`", "'s", "''", "<x>", "1234", " \n", "\u00a0 "]
texts = st.lists(st.sampled_from(FRAGMENTS) | st.sampled_from(SPACING) | st.text(max_size=2), max_size=16).map("".join)
batches = st.lists(texts, min_size=1, max_size=8)


def cut(batch, also_before=None):
    pieces = shortcut.cut_at_spaces(strings(batch), also_before)
    words = [pieces.distinct[place].as_py().decode() for place in pieces.order.tolist()]
    return [words[start:end] for start, end in zip(pieces.starts, pieces.starts[1:], strict=False)]


def test_cuts_go_before_a_space_that_ends_a_word():
    assert cut(["a  cat sat ", "", " x\n y\u00a0 z"]) == [["a", "  cat", " sat", " "], [], [" x\n y\u00a0 z"]]


@given(text=texts)
def test_the_bulk_cutter_keeps_to_the_rule(text):
    ends = list(accumulate(map(len, cut([text])[0])))
    assert ends[:-1] == [index for index in range(len(text)) if cutting.is_cut(text, index)] or not text.isascii()
    assert all(cutting.is_cut(text, end) for end in ends[:-1])


@pytest.mark.slow
@pytest.mark.parametrize("name", [BERT, BERT_CASED, ROBERTA, GPT2, MODERNBERT, SMOLLM, T5, ALBERT, XLMR])
@settings(max_examples=50)
@given(batch=batches)
def test_real_checkpoints(name, batch):
    assert cutting.cutting_is_exact(loaded(name))
    for text, words in zip(batch, cut(batch), strict=True):
        whole, *parts = reference(name)([text, *words], add_special_tokens=False)["input_ids"]
        assert [token for part in parts for token in part] == whole


@cache
def spelling_model():
    """One token for each byte, marked by whether it starts or ends a word, so that any change of split shows."""
    alphabet = sorted({*pre_tokenizers.ByteLevel.alphabet(), *map(chr, range(256)), *"".join(FRAGMENTS + SPACING)})
    entries = ["?!", *(start + sign + end for sign in alphabet for start in ("", "##") for end in ("", "</w>"))]
    vocabulary = {entry: index for index, entry in enumerate(entries)}
    return models.BPE(vocabulary, [], unk_token="?!", continuing_subword_prefix="##", end_of_word_suffix="</w>")


def normalizer(name):
    if name == "Precompiled":
        return loaded(T5).backend.normalizer
    return normalizers.Replace("''", '" ') if name == "Replace" else getattr(normalizers, name)()


def by_name(names):
    return [getattr(pre_tokenizers, name)() for name in names]


BYTES = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
FIRST = [
    *by_name(cutting.SPACE_DROPPING_SPLITTERS),
    *(pre_tokenizers.ByteLevel(add_prefix_space=flag) for flag in (True, False)),
    *(pre_tokenizers.Metaspace(prepend_scheme=scheme) for scheme in ("always", "never", "first")),
    *(pre_tokenizers.Split(Regex(pattern), "isolated") for pattern in cutting.WORD_PATTERNS),
]
LATER = [*by_name(cutting.WITHIN_WORD_SPLITTERS), BYTES, pre_tokenizers.ByteLevel(), pre_tokenizers.Metaspace()]
NORMALIZERS = [*cutting.LOCAL_NORMALIZERS, "Replace"]
added_tokens = st.builds(
    AddedToken,
    st.sampled_from(["<x>", "cat", "  ", " the", "the cat", "\n", "欢迎"]),
    **dict.fromkeys(["lstrip", "rstrip", "single_word", "normalized", "special"], st.booleans()),
)


def pipeline(first, later=(), steps=(), added=(), before=()):
    backend = RustTokenizer(spelling_model())
    backend.normalizer = normalizers.Sequence(list(map(normalizer, steps))) if steps else None
    backend.pre_tokenizer = pre_tokenizers.Sequence([*before, first, *later])
    backend.add_tokens(list(added))
    return from_backend(backend, "made up")


@pytest.mark.slow
@pytest.mark.parametrize("first", FIRST, ids=range(len(FIRST)))
@settings(max_examples=40)
@given(
    later=st.lists(st.sampled_from(LATER), max_size=2),
    steps=st.lists(st.sampled_from(NORMALIZERS), max_size=2),
    added=st.lists(added_tokens, max_size=1),
    before=st.lists(st.builds(pre_tokenizers.Digits, st.booleans()), max_size=1),
    batch=batches,
)
def test_every_pipeline_that_is_let_through(first, later, steps, added, before, batch):
    tokenizer = pipeline(first, later, steps, added, before)
    if cutting.cutting_is_exact(tokenizer):
        batch = [*batch, "the cat  <x>  the \u200b cat \n 欢迎 <x>a ¨  b a<x>b 1  2a  3 a <", "x>"]
        controls = "|".join(map(re.escape, cutting.tokens_to_cut_before(tokenizer))).encode()
        for text, words in zip(batch, cut(batch, controls and re.compile(controls)), strict=True):
            whole, *parts = tokenizer.backend.encode_batch([text, *words], add_special_tokens=False)
            assert [token for part in parts for token in part.ids] == whole.ids


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        ({"first": pre_tokenizers.WhitespaceSplit(), "added": ["the cat"]}, "the cat"),
        ({"first": pre_tokenizers.ByteLevel(), "added": [AddedToken("<x>", rstrip=True)]}, "<x>  a"),
        ({"first": pre_tokenizers.ByteLevel(), "steps": ["Strip"]}, "a  b"),
        ({"first": pre_tokenizers.Metaspace(split=False)}, "a b"),
        ({"first": BYTES}, "a b"),
    ],
)
def test_pipelines_where_cutting_is_wrong_are_refused(arguments, text):
    tokenizer = pipeline(**arguments)
    whole, *parts = tokenizer.backend.encode_batch([text, *cut([text])[0]])
    assert [token for part in parts for token in part.ids] != whole.ids
    assert not cutting.cutting_is_exact(tokenizer)


@pytest.mark.parametrize("first", [step for step in FIRST if getattr(step, "prepend_scheme", "") != "first"])
def test_plain_pipelines_are_let_through(first):
    assert cutting.cutting_is_exact(pipeline(first, steps=["NFC"], added=["<x>"]))
