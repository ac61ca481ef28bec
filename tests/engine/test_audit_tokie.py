"""Whatever is taken from tokie must be what the tokenizers library gives."""

import json
import random
from array import array

import pytest

from tests.audit_support import saved
from tests.support import ALBERT, BERT, FRAGMENTS, ROBERTA, T5, loaded, reference
from tokenloupe.auditing import audit
from tokenloupe.auditing.counting import bulk_encoder
from tokenloupe.auditing.counting.bulk_encoder import BulkEncoder, Method
from tokenloupe.auditing.counting.shortcut import cut_at_spaces
from tokenloupe.auditing.counting.tokie_encoder import TokieEncoder, tokie_suits
from tokenloupe.data.arrays import strings

pytestmark = pytest.mark.slow

PARTS = [
    *FRAGMENTS,
    *"aes'.,-01  \n\t▁…Σİßﬁ½ｆ한ᄀ ᅡำ่กि\u0301\u200d\xad\ufffd\0\x85\u3000\xa0哈",
    "ha",
    "'s",
    "---",
    "é" * 60,
]
# Each of these was wrong before it had a guard.
KNOWN = ["\t's", "-------", "\u200b", "ooccc"]


def awkward_texts(number):
    chance = random.Random(0)

    def part():
        return chance.choice(PARTS) if chance.random() < 0.97 else chr(chance.randrange(0xD800))

    return [*KNOWN, *("".join(part() for _ in range(chance.randint(1, 8))) for _ in range(number))]


@pytest.mark.parametrize("name", [BERT, ROBERTA, T5])
def test_what_tokie_is_trusted_with_is_exact(name):
    assert tokie_suits(loaded(name))
    words = [word.decode() for word in cut_at_spaces(strings(awkward_texts(4000))).distinct.to_pylist()]
    right = reference(name)(words, add_special_tokens=False)["input_ids"]
    trusted = {place: ids for place, ids in enumerate(TokieEncoder(loaded(name)).encode(words)) if ids is not None}
    assert len(trusted) > len(words) / 8
    assert [words[place] for place, ids in trusted.items() if array("I", ids).tolist() != right[place]] == []


@pytest.mark.parametrize("works", [True, False])
@pytest.mark.parametrize("name", [BERT, ROBERTA, T5])
def test_doubtful_words_get_the_librarys_ids_in_their_places(name, works, monkeypatch):
    monkeypatch.setattr(bulk_encoder, "_TOKIE_BYTES_PER_ENTRY", 0)
    if not works:
        monkeypatch.setattr(TokieEncoder, "_encode", lambda *_: 1 / 0)
    encoder, texts = BulkEncoder(loaded(name), Method("words", uses_tokie=True)), awkward_texts(600)
    for chunk in (texts[:400], ["plain words"], [""], texts[200:]):
        assert encoder.encode(strings(chunk))[0].rows() == reference(name)(chunk, add_special_tokens=False)["input_ids"]


def assert_exact_where_trusted(name, words):
    right = reference(name)(words, add_special_tokens=False)["input_ids"]
    encoded = zip(words, TokieEncoder(loaded(name)).encode(words), right, strict=True)
    assert [word for word, ids, own in encoded if ids is not None and array("I", ids).tolist() != own] == []


@pytest.mark.parametrize("name", [BERT, ROBERTA, T5])
def test_no_special_token_is_left_to_tokie_however_it_is_written(name):
    tokens = [token.content for token in loaded(name).added_tokens.values()][:8]
    wide = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}
    forms = [form for token in tokens for form in (token, token.upper(), token.lower(), token.translate(wide))]
    beside = ["", " ", "  ", "a", " a", "\n", ".", "☃", " ☃"]
    assert_exact_where_trusted(name, [before + form + after for form in forms for before in beside for after in beside])


def test_unigram_splits_with_nearly_the_same_score():
    """Each word is a + m + b, which can be split before m or after it."""
    scores, starts = dict(json.loads(loaded(T5).backend.to_str())["model"]["vocab"]), {}
    cuts = [(piece[:cut], piece[cut:], score) for piece, score in scores.items() for cut in range(1, len(piece))]
    for a, m, score in cuts:
        if a in scores:
            starts.setdefault((m, round(score - scores[a], 2)), []).append(a)
    words = [a + m + b for m, b, score in cuts if b in scores for a in starts.get((m, round(score - scores[b], 2)), ())]
    assert len(words) > 200
    assert_exact_where_trusted(T5, [word.replace("▁", " ") for word in words])


def test_one_typed_unknown_token_among_many_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(bulk_encoder, "_TOKIE_BYTES_PER_ENTRY", 0)
    rows = [f"Row number {number}" for number in range(1000)]
    rows[777] = "The <unk> river runs north."
    lengths = audit(loaded(T5), saved(tmp_path, "a.txt", "\n".join(rows))).rows.lengths
    assert lengths.tolist() == list(map(len, reference(T5)(rows)["input_ids"]))


def test_other_pipelines_are_left_to_the_library():
    assert not tokie_suits(loaded(ALBERT))


def test_a_wrong_answer_from_tokie_is_caught(tmp_path, monkeypatch):
    monkeypatch.setattr(bulk_encoder, "_TOKIE_BYTES_PER_ENTRY", 0)
    asked = []
    monkeypatch.setattr(TokieEncoder, "encode", lambda _, texts: asked.append(1) or [bytes(8)] * len(texts))
    assert audit(loaded(BERT), saved(tmp_path, "a.txt", "a cat\n")).rows.lengths.tolist() == [4]
    assert asked
