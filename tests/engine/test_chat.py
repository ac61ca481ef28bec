import pytest

from tests.support import BERT, SMOLLM, loaded, reference
from tokenloupe import TokenloupeError
from tokenloupe.api import Tokenizer
from tokenloupe.explaining import chat
from tokenloupe.explaining.chat import render_chat

MESSAGES = [{"role": "user", "content": "user"}, {"role": "assistant", "content": "Hi <|im_end|>"}]


def with_template(template):
    private = loaded(BERT).private_pretrained()
    private.chat_template = template
    return Tokenizer("templated", private, loaded(BERT).origin)


def message_tokens(rendering):
    pairs = zip(rendering.result.rows[0].tokens, rendering.authors, strict=True)
    return [token for token, author in pairs if author != "template"]


@pytest.mark.parametrize("prompt", [False, True])
def test_rendering_equals_transformers(prompt):
    rendering = render_chat(loaded(SMOLLM), MESSAGES, add_generation_prompt=prompt)
    apply = reference(SMOLLM).apply_chat_template
    assert rendering.rendered == apply(MESSAGES, add_generation_prompt=prompt, tokenize=False)
    assert rendering.result.rows[0].input_ids == apply(MESSAGES, add_generation_prompt=prompt)["input_ids"]


def test_messages_are_told_from_a_template_that_says_the_same():
    rendering = render_chat(loaded(SMOLLM), MESSAGES)
    assert message_tokens(rendering) == ["user", "Hi", "Ġ", "<|im_end|>"]
    assert rendering.rendered[: rendering.message_spans[0][0]].endswith("user\n")


@pytest.mark.parametrize("content", ["m.content | trim", "m.content if m.content[1] == 'c' else 'no'"])
def test_templates_that_change_or_read_the_message(content):
    tokenizer = with_template("{% for m in messages %}{{ cls_token }} say {{ " + content + " }}{% endfor %}")
    assert message_tokens(render_chat(tokenizer, [{"role": "user", "content": " cat "}])) == ["cat"]


@pytest.mark.parametrize(
    ("template", "words"),
    [
        ("{{ raise_exception('Roles must alternate') }}", "Roles must alternate"),
        ("{% if %}", "template failed"),
        ("{{ 'a' * 2000000 }}", "limit is 1,000,000"),
        ("{{ 'a' * 10**10 }}", "was stopped"),
        ("{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}", "was stopped"),
        (None, "no chat template"),
    ],
)
def test_a_failing_template_gives_its_message(template, words, monkeypatch):
    if "range" in str(template):
        monkeypatch.setattr(chat, "RENDER_SECONDS", 0.5)
    with pytest.raises(TokenloupeError, match=words):
        render_chat(with_template(template), MESSAGES)
