from collections import Counter

import pytest
from huggingface_hub import hf_hub_download
from hypothesis import given
from hypothesis import strategies as st

from tests.support import ALBERT, BERT, GPT2, ROBERTA, loaded, reference, texts
from tokenloupe import TokenloupeError
from tokenloupe.batching.masking import Masking, masked_examples
from tokenloupe.batching.rows import TypedRows, read_rows
from tokenloupe.batching.tensors import Batch, attention_grid

TEXTS = ["Hello", "What is unhappiness?", "a b c"]
LONG = "Tokenisation of unhappiness is surprisingly straightforward, said the zookeeper. " * 4


def batch(name=BERT, **settings):
    return Batch(loaded(name).inspect(TEXTS, **settings))


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("a\n\nb \n", "", TypedRows(("a", "b "), None, 1)),
        ("a\r\n\r\nb", "c\n\nd", TypedRows(("a", "b"), ("c", "d"), 1)),
        ("a\tb\nc\td", "", TypedRows(("a", "c"), ("b", "d"), split_at_tabs=True)),
        ("a\tb\nc", "", TypedRows(("a\tb", "c"), None)),
        ("a\n \t\nb\n  ", "", TypedRows(("a", "b"), None, 1)),
        ("\tindented", "", TypedRows(("\tindented",), None)),
    ],
)
def test_typed_lines_become_rows(first, second, expected):
    assert read_rows(first, second) == expected


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [("\n", "", "no rows"), ("a\nb", "c", "Line 2 has no second text"), ("a", "b\nc", "Line 2 has no first text")],
)
def test_unusable_lines_are_named(first, second, message):
    with pytest.raises(TokenloupeError, match=message):
        read_rows(first, second)


@pytest.mark.parametrize("name", [BERT, ROBERTA])
@pytest.mark.parametrize(
    "settings",
    [
        {"padding": "longest"},
        {"padding": "longest", "pad_to_multiple_of": 8, "padding_side": "left"},
        {"padding": "max_length", "max_length": 6, "truncation": True},
    ],
)
def test_arrays_shape_and_waste_equal_transformers(name, settings):
    expected = reference(name)(TEXTS, return_tensors="np", **settings)
    ours = batch(name, **settings)
    assert ours.arrays == {key: array.tolist() for key, array in expected.items()}
    assert ours.shape == expected["input_ids"].shape
    assert ours.wasted_share == pytest.approx(1 - expected["attention_mask"].mean())
    assert ours.why_ragged() is None


@pytest.mark.parametrize("settings", [{}, {"padding": "max_length", "max_length": 6}])
def test_a_ragged_batch_says_why_and_every_fix_works(settings):
    assert reference(BERT)(TEXTS, return_tensors="np", **settings)["input_ids"].ndim == 1
    problem = batch(**settings).why_ragged()
    assert "row 2 has 9" in str(problem)
    assert problem.fixes
    assert all(batch(**settings | fix.changes).shape for fix in problem.fixes)


def test_the_mask_hides_columns_and_a_decoder_cannot_look_ahead():
    assert attention_grid([1, 1, 0], range(3), causal=False) == [["attends", "attends", "padding"]] * 3
    assert attention_grid([0, 1, 1], range(3), causal=True) == [
        ["padding", "later", "later"],
        ["padding", "attends", "later"],
        ["padding", "attends", "attends"],
    ]


def restored(example):
    ids = list(example.span_ids[: example.length])
    for place, answer, _ in zip(example.masked_lm_positions, example.masked_lm_ids, example.actions, strict=False):
        ids[place] = answer
    return ids


@pytest.mark.parametrize("name", [BERT, ROBERTA, ALBERT])
@given(
    text=texts,
    masking=st.builds(
        Masking,
        max_seq_len=st.integers(3, 40),
        max_pred_len=st.integers(1, 12),
        masked_lm_prob=st.sampled_from([0, 0.15, 1]),
        seed=st.integers(0, 9),
        whole_words=st.booleans(),
    ),
)
def test_an_example_is_a_padded_span_whose_answers_restore_the_text(name, text, masking):
    tokenizer, theirs = loaded(name), reference(name)
    [example] = masked_examples(tokenizer, [text], masking)
    first, *body, last = theirs(text)["input_ids"]
    before, after = example.left_out
    assert restored(example) == [first, *body[before : len(body) - after], last]
    assert len(body) + 2 > masking.max_seq_len or example.left_out == (0, 0)
    assert example.span_ids[example.length :] == (theirs.pad_token_id,) * (masking.max_seq_len - example.length)
    assert len(example.span_ids) == masking.max_seq_len
    chosen, unused = len(example.actions), masking.max_pred_len - len(example.actions)
    assert example.masked_lm_weights == (1.0,) * chosen + (0.0,) * unused
    assert example.masked_lm_positions[chosen:] == example.masked_lm_ids[chosen:] == (0,) * unused
    assert list(example.masked_lm_positions[:chosen]) == sorted(set(example.masked_lm_positions[:chosen]))
    for place, answer, action in zip(example.masked_lm_positions, example.masked_lm_ids, example.actions, strict=False):
        assert answer not in theirs.all_special_ids
        shown = example.span_ids[place]
        fits = {"masked": shown == theirs.mask_token_id, "kept": shown == answer}
        assert fits.get(action, shown not in theirs.all_special_ids)


@pytest.mark.parametrize("name", [BERT, ROBERTA, ALBERT])
def test_whole_words_are_never_split_and_single_tokens_are(name):
    word_ids = reference(name)(LONG).word_ids()

    def splits_a_word(whole_words):
        masking = Masking(max_seq_len=128, max_pred_len=9, whole_words=whole_words)
        for example in masked_examples(loaded(name), [LONG] * 30, masking):
            chosen = set(example.masked_lm_positions[: len(example.actions)])
            assert chosen
            words = {word_ids[place] for place in chosen}
            yield chosen != {place for place, word in enumerate(word_ids) if word in words}

    assert not any(splits_a_word(True))
    assert any(splits_a_word(False))


def test_the_shares_are_15_then_80_10_10():
    examples = masked_examples(loaded(BERT), ["cat " * 100] * 300, Masking(max_seq_len=128, max_pred_len=50))
    assert {len(example.actions) for example in examples} == {15}
    shares = {action: n / 4500 for action, n in Counter(a for one in examples for a in one.actions).items()}
    assert shares == pytest.approx({"masked": 0.8, "random": 0.1, "kept": 0.1}, abs=0.02)


def test_a_long_text_gives_spans_from_word_starts_that_reach_both_ends():
    examples = masked_examples(loaded(BERT), [LONG] * 200, Masking(max_seq_len=16))
    assert not any(loaded(BERT).id_to_token(restored(one)[1]).startswith("##") for one in examples)
    assert min(one.left_out[0] for one in examples) == min(one.left_out[1] for one in examples) == 0


def test_the_bigbird_preset_makes_examples():
    tokenizer = loaded(hf_hub_download(ALBERT, "spiece.model"), preset="bigbird", do_lower_case=True)
    [example] = masked_examples(tokenizer, ["He was a puppeteer"], Masking(max_seq_len=9, masked_lm_prob=1))
    assert restored(example) == [2, 24, 23, 21, 10956, 7911, 3]
    assert example.masked_lm_positions == (1, 2, 3, 4, 5)
    assert example.span_ids[-2:] == (0, 0) and tokenizer.token_to_id("[MASK]") in example.span_ids
    examples = masked_examples(tokenizer, ["He was a puppeteer"] * 40, Masking(max_pred_len=2))
    assert {one.masked_lm_positions for one in examples} == {(1, 0), (2, 0), (3, 0), (4, 5)}


def test_the_seed_decides():
    first, again, other = (masked_examples(loaded(BERT), [LONG], Masking(seed=seed)) for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        (GPT2, {}, "no mask token"),
        (BERT, {"max_seq_len": 2}, "Use at least 3"),
        (BERT, {"max_pred_len": 0}, "max_pred_len cannot be 0"),
        (BERT, {"masked_lm_prob": 1.5}, "from 0 to 1"),
        (BERT, {"max_pred_len": 1_000_000}, "limit is 5,000,000"),
    ],
)
def test_impossible_examples_are_refused(name, options, message):
    with pytest.raises(TokenloupeError, match=message):
        masked_examples(loaded(name), TEXTS, Masking(**options))
