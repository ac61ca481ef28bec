"""Bad input gets an error that names the cause and the fix, and a named value really works."""

import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tokenloupe
from tests.support import BERT, GPT2, ROOT, loaded
from tokenloupe import TokenloupeError


@pytest.mark.parametrize(
    ("inputs", "settings", "words"),
    [
        (["a\ud83e b"], {}, "lone surrogate, U\\+D83E, at character 1"),
        (["a", "\udc00"], {}, "second text has a lone surrogate"),
        ([["a", None]], {}, "row 2 as a string"),
        ([b"a"], {}, "as a string, not as bytes"),
        ([[]], {}, "empty"),
        ([["a", "b"], ["c"]], {}, "list of 2"),
        (["a"], {"is_split_into_words": True}, "list of strings"),
        (["a"], {"max_lenght": 3}, "Did you mean max_length"),
        (["a"], {"max_length": 0}, "from 1"),
        (["a"], {"max_length": "8"}, "whole number"),
        (["a"], {"max_length": True}, "whole number"),
        (["a"], {"stride": -1}, "from 0"),
        (["a"], {"truncation": "yes"}, "longest_first"),
        (["a"], {"padding": True, "pad_token": "<nope>"}, "not in the vocabulary"),
        (["a"], {"padding": True, "truncation": True, "max_length": 10, "pad_to_multiple_of": 8}, "16 works"),
        (["a b c"], {"truncation": "only_second", "max_length": 3}, "there is none"),
    ],
)
def test_message_names_the_cause(inputs, settings, words):
    with pytest.raises(TokenloupeError, match=words):
        loaded(BERT).inspect(*inputs, **settings)


@given(
    lengths=st.tuples(st.integers(1, 9), st.integers(0, 9)),
    strategy=st.sampled_from(["longest_first", "only_first", "only_second"]),
    max_length=st.integers(1, 14),
    stride=st.integers(0, 8),
)
def test_following_the_offered_fixes_ends_in_a_result(lengths, strategy, max_length, stride):
    settings = {"truncation": strategy, "max_length": max_length, "stride": stride, "return_overflowing_tokens": True}
    for _ in range(3):
        try:
            assert loaded(BERT).inspect(*("a " * length for length in lengths), **settings).rows
            return
        except TokenloupeError as error:
            settings |= error.fixes[0].changes
    pytest.fail(f"the fixes led nowhere: {settings}")


def test_missing_pad_token_offers_eos():
    with pytest.raises(TokenloupeError) as raised:
        loaded(GPT2).inspect(["a", "a a"], padding=True)
    result = loaded(GPT2).inspect(["a", "a a"], padding=True, **raised.value.fixes[0].changes)
    assert result.rows[0].input_ids == [64, 50256]
    assert loaded(GPT2).pretrained.pad_token is None


@pytest.mark.parametrize("source", ["", "  ", None, "./missing", "a/b/c", "<b>name</b>", "a\0b", "x" * 5000, "\ud800"])
def test_impossible_source_is_refused_without_the_network(source):
    with pytest.raises(TokenloupeError):
        tokenloupe.load(source)


def test_folder_without_a_vocabulary_is_refused(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "bert"}')
    with pytest.raises(TokenloupeError, match="vocab"):
        tokenloupe.load(tmp_path)


def test_a_checkpoints_own_code_never_runs(tmp_path):
    (tmp_path / "custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = '{"tokenizer_class": "Mine", "auto_map": {"AutoTokenizer": ["custom.Mine", null]}}'
    (tmp_path / "tokenizer_config.json").write_text(config)
    with pytest.raises(TokenloupeError):
        tokenloupe.load(tmp_path)
    assert not (tmp_path / "ran").exists()


LIMITS = """
import resource, tokenloupe
tok = tokenloupe.load("google-bert/bert-base-uncased")
tok.inspect(["warm"] * 20).findings
used = int(open("/proc/self/statm").read().split()[5]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_DATA, (used + 500 * 2**20,) * 2)
windows = dict(truncation=True, return_overflowing_tokens=True)
for limit, inputs, settings in [
    ("1,000,000", ["a" * 1_000_001], {}),
    ("1,000,000", ["a"], dict(max_length=1_000_001)),
    ("1,000,000", ["a"], dict(padding=True, pad_to_multiple_of=10**9)),
    ("10,000", [["a"] * 10_001], {}),
    ("5,000,000", [["a"] * 6], dict(padding="max_length", max_length=1_000_000)),
    ("5,000,000", [["a"] * 9_999 + ["a " * 600]], dict(padding=True)),
    ("10,000", ["a " * 20_000], dict(windows, max_length=3)),
    ("10,000", ["a " * 2_000, "a " * 2_000], dict(windows, max_length=16, stride=4)),
    ("5,000,000", ["a " * 20_000], dict(windows, max_length=15_000, stride=14_997)),
]:
    try:
        tok.inspect(*inputs, **settings)
    except tokenloupe.TokenloupeError as error:
        assert limit in str(error), error
    else:
        raise AssertionError(settings)
# The library would build 6 million windows for this, and return one.
assert len(tok.inspect("a " * 15_000, "a " * 15_000, max_length=16).rows[0]) == 16
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")
def test_every_limit_refuses_under_a_cap_on_memory():
    loaded(BERT)
    finished = subprocess.run([sys.executable, "-c", LIMITS], cwd=ROOT, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
