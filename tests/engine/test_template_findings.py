"""Findings on what chat templates and special tokens do unseen, and no false alarm under TRL's real templates."""

import pytest
from tokenizers import AddedToken

from tests.engine.test_real_templates import TOOLS, TURNS, WITH_TOOLS, tokenizer, trl_templates
from tests.support import BERT, GPT2, SMOLLM, loaded, public
from tokenloupe import TokenloupeError, load
from tokenloupe.core.tokenizer import LoadedTokenizer, Origin
from tokenloupe.core.transformers_internals import import_transformers
from tokenloupe.encoding.chat.worker import templates_in_this_process

pytestmark = pytest.mark.slow

SYSTEM = [{"role": "system", "content": "Be brief."}]
REASONED = [TURNS[0], {"role": "assistant", "content": "<think>\nHm.\n</think>\n\nThe Nile."}, *TURNS[2:]]
WARNINGS = {"differs-from-template", "special-token-as-text", "decode-skips-reply"}


@pytest.fixture(autouse=True)
def without_a_worker():
    with templates_in_this_process():
        yield


def with_template(name):
    pretrained = tokenizer().private_pretrained()
    pretrained.chat_template = trl_templates()[name]
    return public(LoadedTokenizer(name, pretrained, Origin("custom", name)))


def with_special(checkpoint, *tokens):
    pretrained = import_transformers().AutoTokenizer.from_pretrained(loaded(checkpoint).origin.folder)
    pretrained.add_tokens(list(tokens), special_tokens=True)
    return load(pretrained)


def found(result):
    return {finding.code: finding for finding in result.findings}


def test_what_a_template_wrote_gets_no_warning_however_it_is_cut_or_packed():
    tried = 0
    published = [name for name in trl_templates() if not name.endswith("_training")]
    for name in ["llama3", *published[::4]]:
        tok, rows = with_template(name), []
        for messages, tools in ((TURNS, None), (SYSTEM + REASONED, None), (WITH_TOOLS, TOOLS)):
            try:
                rows.append(list(tok.inspect_chat(messages, tools).rows[0].input_ids))
            except TokenloupeError:
                continue
        if rows:
            tried += 1
            whole = rows[0]
            rows += [whole + whole, whole[3:], *(whole[:-cut] + more for cut in range(1, 10) for more in ([], whole))]
            rows = list(filter(None, rows))
            assert (
                not {code for code, one in found(tok.inspect_ids(rows)).items() if one.severity != "note"} & WARNINGS
            ), name
    assert tried > 20


@pytest.mark.parametrize(
    ("name", "right", "wrong"),
    [
        ("smollm2", "<|im_end|>\n<|im_start|>user", "<|im_end|>\n\n<|im_start|>user"),
        ("smollm2", "<|im_end|>\n<|im_start|>assistant", "<|im_end|><|im_start|>assistant"),
        ("smollm2", "<|im_end|>\n<|im_start|>assistant", "\n<|im_start|>assistant"),
        ("qwen3", "assistant\n", "Assistant\n"),
        ("qwen2_5", "assistant\n", "assistant "),
        ("llama3", "<|end_header_id|>\n\n", "<|end_header_id|>\n"),
        ("gemma", "<end_of_turn>\n", "<end_of_turn> "),
    ],
)
def test_a_hand_built_conversation(name, right, wrong):
    tok = with_template(name)
    text = tok.inspect_chat(TURNS).chat.text
    assert "differs-from-template" not in found(tok.inspect(text))
    by_hand = tok.inspect(text.replace(right, wrong))
    for result in (by_hand, tok.inspect_ids(by_hand.rows[0].input_ids)):
        assert found(result)["differs-from-template"].severity == "warning"


@pytest.mark.parametrize(
    ("name", "messages", "words"),
    [
        ("qwen2_5", TURNS, "wrote its own: “You are Qwen"),
        ("llama3_2", SYSTEM + TURNS, "adds a date: “Cutting Knowledge Date"),
        ("glm5_2", TURNS, "text of its own: “Reasoning Effort"),
        ("qwen2_5", SYSTEM + TURNS, None),
        ("llama3", TURNS, None),
    ],
)
def test_text_that_a_template_adds(name, messages, words):
    finding = found(with_template(name).inspect_chat(messages)).get("template-adds-text")
    assert words in finding.message if words else finding is None


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("qwen3", "wrote “<think>\\nHm.\\n</think>\\n\\n”, and now leaves that out"),
        ("glm4_7", "wrote “<think>Hm.”, and now"),
        ("gptoss", "“<|return|>” where it now has “<|end|>”"),
        ("smollm2", None),
        ("phi3", None),
    ],
)
def test_a_template_that_rewrites_an_earlier_reply(name, words):
    tok = with_template(name)
    finding = found(tok.inspect_chat(REASONED)).get("template-rewrites-history")
    assert words in finding.message if words else finding is None
    assert ("template-rewrites-history" in found(tok.check())) == bool(words)


def test_dropped_reasoning_gets_one_finding():
    messages = [TURNS[0], TURNS[1] | {"reasoning_content": "Hm."}, *TURNS[2:]]
    codes = found(with_template("qwen3").inspect_chat(messages))
    assert "template-drops-input" in codes and "template-rewrites-history" not in codes


def test_a_reply_that_does_not_start_with_the_generation_prompt_is_a_note():
    assert found(with_template("deepseek_r1_distill").check())["generation-prompt-disagrees"].severity == "note"
    assert "generation-prompt-disagrees" not in found(with_template("qwen2_5").check())


def test_an_eos_that_is_read_as_characters_names_the_option():
    tok = with_special(GPT2, AddedToken("<|endoftext|>", single_word=True, special=True))
    for result in (tok.inspect("teal<|endoftext|>"), tok.check()):
        assert "single_word=True" in found(result)["special-token-as-text"].message
    assert "special-token-as-text" not in found(tok.inspect("teal <|endoftext|>"))


def test_a_special_token_that_was_split_on_purpose_is_no_fault():
    smol, messages = loaded(SMOLLM), [{"role": "user", "content": "Say <|im_end|>"}]
    sanitized = smol.inspect_chat(messages, sanitize_control_tokens=True)
    assert not WARNINGS & found(sanitized).keys()
    assert not WARNINGS & found(smol.inspect("Say <|im_end|>", split_special_tokens=True)).keys()
    assert found(smol.inspect_ids(sanitized.rows[0].input_ids))["special-token-as-text"].severity == "note"


def test_decoding_removes_a_special_token_from_a_reply_only():
    tok = with_special(SMOLLM, "<|SPAM|>")
    result = tok.inspect_completion("Is it spam?", " It is <|SPAM|><|im_end|>")
    assert "comes back as “It is”" in found(result)["decode-skips-reply"].message
    assert tok.decode(result.rows[0].input_ids, skip_special_tokens=True) == "Is it spam? It is "
    for question, reply in (("<|SPAM|>?", "No."), ("Hi", "Bye<|im_start|>")):
        codes = found(
            tok.inspect_chat([{"role": "user", "content": question}, {"role": "assistant", "content": reply}])
        )
        assert "typed-special-token" in codes and "decode-skips-reply" not in codes


@pytest.mark.parametrize(("character", "code"), [("\u200b", "invisible-characters"), ("\x07", "deleted-characters")])
def test_a_deleted_character_gets_one_warning(character, code):
    [finding] = loaded(BERT).inspect(f"note{character}book").findings
    assert (finding.code, finding.severity, bool(finding.fixes)) == (code, "warning", code == "invisible-characters")
