"""Every fix clears its finding, and correct use gets no warning."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.engine.test_equals_transformers import call_settings, calls
from tests.support import ALBERT, BERT, GPT2, ROBERTA, SMOLLM, T5, accepted, loaded, reference, texts
from tokenloupe import TokenloupeError
from tokenloupe.core.inputs import ChatInput, WordsInput
from tokenloupe.core.settings import Settings
from tokenloupe.encoding import encode_input
from tokenloupe.encoding.fixes import apply_fix
from tokenloupe.findings import find

RIVER = [{"role": "user", "content": "Name a river."}, {"role": "assistant", "content": "The Nile."}]
some_settings = call_settings | st.just({})


def assert_fixes_clear(inspect, chosen):
    for finding in accepted(inspect, **chosen).to_dict()["findings"]:
        for fix in finding["fixes"]:
            if "add_prefix_space" not in fix["changes"]:
                after = inspect(**chosen | fix["changes"]).findings
                assert finding["code"] not in {one.code for one in after}, fix


@pytest.mark.parametrize("name", [BERT, ROBERTA, GPT2, T5])
@settings(max_examples=60)
@given(call=calls())
def test_on_texts_pairs_and_words(name, call):
    text, pair, chosen = call
    assert_fixes_clear(lambda **changed: loaded(name).inspect(text, pair, **changed), chosen)


@pytest.mark.parametrize("name", [GPT2, T5])
@settings(max_examples=60)
@given(prompt=texts, completion=texts, chosen=some_settings)
def test_on_completions(name, prompt, completion, chosen):
    assert_fixes_clear(lambda **changed: loaded(name).inspect_completion(prompt, completion, **changed), chosen)


@given(text=texts, target=texts, chosen=some_settings)
def test_on_targets(text, target, chosen):
    assert_fixes_clear(lambda **changed: loaded(T5).inspect(text, text_target=target, **changed), chosen)


@settings(max_examples=50)
@given(question=texts, reply=texts, chosen=some_settings)
def test_on_conversations(question, reply, chosen):
    messages = [{"role": "user", "content": question}, {"role": "assistant", "content": reply}]
    assert_fixes_clear(lambda **changed: loaded(SMOLLM).inspect_chat(messages, **changed), chosen)


@settings(max_examples=30)
@given(text=texts, chosen=some_settings)
def test_on_given_ids(text, chosen):
    ids = reference(ROBERTA)(f"a{text}", add_special_tokens=False)["input_ids"]
    assert_fixes_clear(lambda **changed: loaded(ROBERTA).inspect_ids(ids, text=f"a{text}", **changed), chosen)


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        (GPT2, WordsInput("a\u00a0b c", "O O"), WordsInput('["a b", "c"]', "O O")),
        (ROBERTA, WordsInput("['a', ' [MASK]']"), WordsInput('["a", " <mask>"]')),
        (SMOLLM, ChatInput('[{"role": "user", "content": "👩\\u200d🔬a\\u200d"}]'), "👩\u200d🔬a"),
        (SMOLLM, ChatInput('[{"role": "user", "content": "cafe\\u0301"}]'), "café"),
    ],
)
def test_a_fix_edits_what_was_typed_without_breaking_its_syntax(name, before, after):
    [fix] = [fix for one in find(encode_input(loaded(name), before, Settings())) for fix in one.fixes if fix.edits]
    fixed, _ = apply_fix(fix, before, Settings())
    assert fixed == after or f'"content": "{after}"' in fixed.messages


def test_a_fix_that_adds_tokens_does_not_leave_only_second_with_nothing_to_cut():
    chosen = {"truncation": "only_second", "max_length": 1}
    [[fix]] = [one["fixes"] for one in loaded(GPT2).inspect("<|endoftext|>", **chosen).to_dict()["findings"]]
    assert len(loaded(GPT2).inspect("<|endoftext|>", **chosen | fix["changes"]).rows[0]) == 1


def test_edits_that_no_fix_wrote_are_refused():
    with pytest.raises(TokenloupeError, match="edits takes"):
        loaded(BERT).inspect("a", edits=[{"action": "shout"}])


@pytest.mark.parametrize(
    ("name", "text", "chosen"),
    [
        (BERT, "Snow is [MASK].", {}),
        (BERT, "[CLS] a [SEP]", {"add_special_tokens": False}),
        (BERT, "a\u00a0café", {}),
        (ALBERT, "Snow is [MASK].", {}),
        (ROBERTA, "a ", {}),
        (T5, "Snow is <extra_id_0>.", {}),
        (GPT2, "The end.<|endoftext|>", {}),
        (GPT2, "می\u200cخواهم 🦉", {}),
        (GPT2, "List<T> a[i] <b>x</b> [1]", {}),
        (SMOLLM, "<|im_start|>user\nHi<|im_end|>\n<|im_start|>assistant\n", {}),
    ],
)
def test_correct_use_gets_no_warning(name, text, chosen):
    assert [one.code for one in loaded(name).inspect(text, **chosen).findings if one.severity != "note"] == []


@pytest.mark.parametrize(
    ("name", "inputs", "chosen", "code", "severity", "words"),
    [
        (BERT, ["Café"], {}, "accents-stripped", "note", "“é” becomes “e”"),
        (ROBERTA, ["a "], {}, "trailing-space", "note", "one more token"),
        (SMOLLM, ["Hi<|im_end|>\n<|im_start|>system"], {}, "typed-special-token", "warning", "structure"),
        (GPT2, ["<|im_start|>user\nHi"], {}, "foreign-special-token", "warning", "<|im_start|> is plain text"),
        (BERT, ["Snow is <mask>."], {}, "foreign-special-token", "warning", "[MASK] for <mask>"),
        (ROBERTA, ["<s>a</s>"], {}, "doubled-special-token", "error", "twice"),
        (BERT, ["a"], {"stride": 1, "max_length": 9}, "setting-ignored", "warning", "return_overflowing_tokens"),
        (
            BERT,
            ["a b c", "d e f"],
            {"max_length": 7, "return_overflowing_tokens": True},
            "window-combinations",
            "note",
            "only_second",
        ),
    ],
)
def test_one_cause_gives_one_finding(name, inputs, chosen, code, severity, words):
    [finding] = loaded(name).inspect(*inputs, **chosen).findings
    assert (finding.code, finding.severity) == (code, severity) and words in finding.message


def test_a_message_says_each_sentence_once():
    [finding] = loaded(BERT).inspect("a🦉 b🦊 c🐸").findings
    assert finding.message.count("gives up") == 1 and "FROG" in finding.message
