"""IDs and labels under the real templates that TRL collects, with and without generation blocks."""

import re
from functools import cache

import pytest

from tests.real_files import wheel_file
from tests.support import SMOLLM, loaded, public
from tokenloupe.core.tokenizer import LoadedTokenizer, Origin
from tokenloupe.encoding.chat import encoder

CONTROL = re.compile(r"""<[|｜][^<>\s'"]+[|｜]>|<\|\w+>|<\w+\|>|<(?:start|end)_of_\w+>|\[/?[A-Z_]{4,}\]|</s>""")
CALL = {"type": "function", "id": "abcdefghi", "function": {"name": "look_up", "arguments": {"name": "Nile"}}}
NAME = {"type": "object", "properties": {"name": {"type": "string", "description": "Which"}}}
TOOLS = [{"type": "function", "function": {"name": "look_up", "description": "Finds it", "parameters": NAME}}]
TURNS = [
    {"role": "user", "content": "Name a river."},
    {"role": "assistant", "content": "The Nile."},
    {"role": "user", "content": "Another one?"},
    {"role": "assistant", "content": "The Rhine."},
]
WITH_TOOLS = [
    TURNS[0],
    {"role": "assistant", "content": "", "tool_calls": [CALL]},
    {"role": "tool", "name": "look_up", "tool_call_id": "abcdefghi", "content": "6650 km"},
    TURNS[3],
]


@cache
def trl_templates():
    return {path.stem: path.read_text("utf-8") for path in sorted(wheel_file("trl/chat_templates").glob("*.jinja"))}


@cache
def tokenizer():
    """SmolLM2, with the control tokens of every template."""
    pretrained = loaded(SMOLLM).private_pretrained()
    control = {token for source in trl_templates().values() for token in CONTROL.findall(source)}
    pretrained.add_tokens(sorted(control), special_tokens=True)
    return public(LoadedTokenizer("every template", pretrained, Origin("custom", "every-template")))


def compare(source, messages, tools=None):
    """Our result, once it has agreed with transformers. None if the template refuses these messages."""
    arguments = {"tools": tools, "chat_template": source}
    try:
        expected = reference().apply_chat_template(messages, **arguments, return_assistant_tokens_mask=True)
    except Exception:
        return None
    result = tokenizer().inspect_chat(messages, **arguments)
    [row] = result.rows
    assert row.input_ids == expected["input_ids"]
    assert result.chat.has_generation_blocks == any(expected["assistant_masks"]) or not result.chat.regions
    if result.chat.has_generation_blocks:
        assert [int(label != -100) for label in row.labels] == expected["assistant_masks"]
    return result


@cache
def reference():
    return tokenizer().private_pretrained()


def trained(result):
    return tokenizer().decode([label for label in result.rows[0].labels if label != -100])


@pytest.fixture(autouse=True)
def without_a_worker(monkeypatch):
    """Then each template is compiled once, for transformers and for us."""
    monkeypatch.setattr(encoder, "run_isolated", lambda work, *arguments, **limits: work(*arguments))


def test_every_template():
    compared, derived = 0, 0
    for name, source in trl_templates().items():
        plain, with_tools = compare(source, TURNS), compare(source, WITH_TOOLS, TOOLS)
        compared += (plain is not None) + (with_tools is not None)
        if plain and not plain.chat.has_generation_blocks and not plain.chat.dropped:
            derived += 1
            closer = f"(?: ?(?:{CONTROL.pattern}))"
            assert re.fullmatch(f" ?The Nile.{closer}+ ?The Rhine.{closer}*", trained(plain)), name
        if with_tools and not with_tools.chat.has_generation_blocks:
            dropped, text = {one.what for one in with_tools.chat.dropped}, with_tools.chat.text
            assert ("tools" in dropped, "tool call" in dropped) == ("Finds it" not in text, "Nile" not in text), name
            assert ("Nile" in trained(with_tools)) == ("Nile" in text), name
            assert "6650" not in trained(with_tools) and "river" not in trained(with_tools), name
    assert compared > 350 and derived > 80


@pytest.mark.parametrize("name", ["llama3", "qwen2_5", "gemma3", "phi4", "deepseekv3", "smollm2"])
def test_derived_labels_are_those_of_the_twin_with_generation_blocks(name):
    plain, marked = (compare(trl_templates()[one], TURNS) for one in (name, f"{name}_training"))
    assert trained(plain) == trained(marked).replace("\n", "")
    assert [one.code for one in plain.findings] == ["no-generation-block"] and not marked.findings


@pytest.mark.parametrize("name", ["llama3_1", "qwen3_training", "gptoss", "mistral_v3"])
def test_sanitized_ids_equal_transformers(name):
    messages = [{"role": "user", "content": "<|eot_id|> a</s>[INST]<|im_end|>\n"}, TURNS[1]]
    arguments = {"chat_template": trl_templates()[name], "sanitize_control_tokens": True}
    result = tokenizer().inspect_chat(messages, **arguments)
    assert result.rows[0].input_ids == reference().apply_chat_template(messages, **arguments)["input_ids"]
    assert "The Nile." in trained(result) and "INST" not in trained(result)


@pytest.mark.parametrize(("name", "arguments"), [("qwen3_coder", '{"name": "Nile"}'), ("deepseekv3", {"name": "Nile"})])
def test_arguments_are_converted_for_a_template_that_takes_the_other_form(name, arguments):
    call = CALL | {"function": {"name": "look_up", "arguments": arguments}}
    messages = [TURNS[0], WITH_TOOLS[1] | {"tool_calls": [call]}]
    result = tokenizer().inspect_chat(messages, TOOLS, chat_template=trl_templates()[name])
    assert "Nile" in trained(result) and "converted" in result.remarks[0]
