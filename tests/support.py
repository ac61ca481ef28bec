"""Helpers shared by all tests."""

import json
from functools import cache
from pathlib import Path

import pytest
from hypothesis import reject
from hypothesis import strategies as st

import tokenloupe
from tokenloupe.api import Tokenizer
from tokenloupe.loading.pretrained import import_transformers

ROOT = Path(__file__).parent.parent

BERT = "google-bert/bert-base-uncased"
BERT_CASED = "google-bert/bert-base-cased"
ROBERTA = "FacebookAI/roberta-base"
GPT2 = "openai-community/gpt2"
MODERNBERT = "answerdotai/ModernBERT-base"
SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"
T5 = "google-t5/t5-small"
ALBERT = "albert/albert-base-v2"
XLMR = "FacebookAI/xlm-roberta-base"

FRAGMENTS = [
    *["the", "cat", "unhappiness", "Tokenisation", "GPU", "don't", "3.14", "2026", "x" * 30, "##ing"],
    *[" ", " ", " ", " ", "  ", "\n", "\t", "\r\n", ",", "!", "<", "{"],
    *["café", "cafe\u0301", "İ", "ß", "ﬁ", "½", "🦉", "👩‍🔬", "欢迎", "안녕", "שלום", "مرحبا", "สวัสดี"],
    *["\u200b", "\u00a0", "\u00ad", "\x00", "\ufffd", "▁", "Ġ"],
    *["[SEP]", "[MASK]", "[UNK]", "<s>", "</s>", "<mask>", "<|endoftext|>"],
]
texts = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=14).map("".join)


@cache
def loaded(name, **options):
    """Our tokenizer, loaded once per test process."""
    return tokenloupe.load(name, **options)


def public(tokenizer):
    """The object that `load` would give for a tokenizer from inside the engine."""
    return Tokenizer.of(tokenizer)


@cache
def reference(name, **options):
    """transformers' tokenizer, loaded apart from ours so that the two share no state."""
    loaded(name)  # Downloads it if need be.
    return import_transformers().AutoTokenizer.from_pretrained(name, local_files_only=True, **options)


def accepted(call, *arguments, **settings):
    """The call's result, in a property test. A refused input is replaced by another, and the test fails if all are."""
    try:
        return call(*arguments, **settings)
    except tokenloupe.TokenloupeError:
        reject()


def cases(name):
    return json.loads((ROOT / "tests" / "cases" / f"{name}.json").read_text(encoding="utf-8"))


def shared_data(relative):
    """A public data set that is kept beside the checkout, not in it."""
    path = ROOT.parent / "shared" / "data" / relative
    if not path.exists():
        pytest.skip(f"the public data set ../shared/data/{relative} is not beside this checkout")
    return path
