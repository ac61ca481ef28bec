"""Render a chat template, and tell the template's tokens from the messages'."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.inputs import check_text
from tokenloupe.core.rows import Span
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import first_line
from tokenloupe.core.workers import run_isolated
from tokenloupe.encoding import encode
from tokenloupe.encoding.result import Encoded
from tokenloupe.loading.pretrained import import_transformers

RENDER_SECONDS = 5.0
Message = Mapping[str, str]
Author = Literal["template", "message", "both"]

# Noncharacters, which no template writes, to bracket each message in a second rendering.
_OPEN, _CLOSE = "\ufdd0", "\ufdd1"


@dataclass(frozen=True)
class Chat:
    rendered: str
    message_spans: tuple[Span, ...]
    result: Encoded
    authors: tuple[Author, ...]
    """For each token. Empty for a tokenizer without offsets."""


def has_chat_template(tokenizer: LoadedTokenizer) -> bool:
    return bool(tokenizer.pretrained.chat_template)


def render_chat(
    tokenizer: LoadedTokenizer, messages: Sequence[Message], *, add_generation_prompt: bool = False
) -> Chat:
    """What `apply_chat_template` gives. A template is a program, so it runs in a process that can be stopped."""
    if not has_chat_template(tokenizer):
        raise TokenloupeError(f"{tokenizer.name} has no chat template. Pick an instruction-tuned checkpoint.")
    if not messages:
        raise TokenloupeError("There are no messages. Add one.")
    check_text("".join(message["content"] for message in messages), "the conversation")
    try:
        template = tokenizer.pretrained.get_chat_template()
    except ValueError as error:
        raise TokenloupeError(f"No chat template could be chosen: {first_line(error)}. Name one “default”.") from error
    variables = {**tokenizer.pretrained.special_tokens_map, "add_generation_prompt": add_generation_prompt}
    overrun = (
        f"The chat template was stopped: it ran for over {RENDER_SECONDS:g} seconds or used too much memory. "
        "Look in it for a loop that does not end."
    )
    run_isolated(_warm_up, seconds=60, overrun_message="The server is too busy to render a template. Try again.")
    rendered, spans = run_isolated(
        _render, template, list(map(dict, messages)), variables, seconds=RENDER_SECONDS, overrun_message=overrun
    )
    # The template writes the special tokens itself.
    result = encode(tokenizer, rendered, add_special_tokens=False)
    written = bytearray(len(rendered))
    for start, end in spans:
        written[start:end] = b"\1" * (end - start)
    authors = tuple(_author(written[min(start, end - 1) : end]) for start, end in result.rows[0].offset_mapping or ())
    return Chat(rendered, tuple(spans), result, authors)


def _author(written: bytearray) -> Author:
    return "template" if 1 not in written else "both" if 0 in written else "message"


def _warm_up() -> None:
    """The import takes seconds, which should not count against the template."""
    import_transformers()


def _render(template: str, messages: list[dict[str, str]], variables: dict[str, object]) -> tuple[str, list[Span]]:
    from transformers.utils.chat_template_utils import render_jinja_template

    def render(conversation: list[dict[str, str]]) -> str:
        return str(render_jinja_template([conversation], chat_template=template, **variables)[0][0])

    try:
        rendered = render(messages)
    except MemoryError:
        raise
    except Exception as error:
        raise TokenloupeError(
            f"The chat template failed: {first_line(error)}. Change the messages to suit it, or repair the template."
        ) from None
    check_text(rendered, "the rendered conversation")
    # A template may trim the messages, which brackets outside their white space would prevent.
    for keep_space_outside in (False, True):
        try:
            marked = render([one | {"content": _bracket(one["content"], keep_space_outside)} for one in messages])
        except Exception:
            break
        if marked.replace(_OPEN, "").replace(_CLOSE, "") == rendered:
            found = enumerate(re.finditer(f"{_OPEN}[^{_OPEN}{_CLOSE}]*{_CLOSE}", marked))
            return rendered, [(one.start() - 2 * index, one.end() - 2 * index - 2) for index, one in found]
    return rendered, _search(rendered, messages)


def _bracket(content: str, keep_space_outside: bool) -> str:
    core = content.strip() if keep_space_outside else content
    return content.replace(core, _OPEN + core + _CLOSE, 1) if core else content


def _search(rendered: str, messages: Sequence[Message]) -> list[Span]:
    """For a template that looks into the messages, and so treats bracketed ones differently."""
    spans, reached = [], 0
    for content in (message["content"].strip() for message in messages):
        if content and (start := rendered.find(content, reached)) >= 0:
            reached = start + len(content)
            spans.append((start, reached))
    return spans
