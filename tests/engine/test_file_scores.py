"""XLM-R is compared with its tokenizer.json without a second model, and the answers are the real file's."""

import pickle
from functools import cache

import pytest
import tokenizers
from hypothesis import example, given
from hypothesis import strategies as st

from tests.support import XLMR, loaded, texts
from tokenloupe.core.wording import differing_parts
from tokenloupe.findings.subjects.tokenizer_file import read_file_variant

pytestmark = pytest.mark.slow

# A run of one character has many splits with the same pieces, so rounding decides among them.
runs = st.builds(str.__mul__, st.sampled_from("nБつ-. 哈"), st.integers(1, 12))
TIE = "annnnn"


@cache
def real_file():
    return tokenizers.Tokenizer.from_file(str(loaded(XLMR).origin.folder / "tokenizer.json"))


def test_the_server_is_sent_no_second_model():
    variant = loaded(XLMR).derived(read_file_variant)
    assert variant.differences == ("model",) and variant.parts.model is None
    assert len(pickle.dumps(variant)) < 3_000_000


@given(text=st.lists(texts | runs, max_size=4).map("".join).filter(lambda text: len(text) <= 500))
@example(text=TIE)
def test_the_finding_has_the_real_files_ids(text):
    result = loaded(XLMR).inspect(text)
    ours, theirs = result.rows[0].input_ids, real_file().encode(text).ids
    found = [finding.message for finding in result.findings if finding.code == "file-disagrees"]
    assert bool(found) == (ours != theirs)
    assert (
        not found or "AutoTokenizer gives {} and the file gives {};".format(*differing_parts(ours, theirs)) in found[0]
    )


@pytest.mark.parametrize("sentences", [200, 2_000])
def test_a_tie_is_found_in_a_long_text(sentences):
    text = "Some words come first. " * sentences
    assert "file-disagrees" not in [finding.code for finding in loaded(XLMR).inspect(text).findings]
    result = loaded(XLMR).inspect(text + TIE)
    assert real_file().encode(TIE).ids != loaded(XLMR).inspect(TIE).rows[0].input_ids
    assert "file-disagrees" in [finding.code for finding in result.findings]
