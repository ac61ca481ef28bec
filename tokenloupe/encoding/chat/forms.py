"""Rewrite a conversation in equivalent forms, since a template may accept one form and fail on the others."""

import json
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace

from tokenloupe.encoding.chat.messages import Conversation, Message, functions_called, texts_of


def other_forms(given: Conversation) -> Iterator[Conversation]:
    """Yield the other forms of a conversation, the least changed first. Each has a remark that says what changed."""
    tried = [given.messages]
    for form in (given, _with_other_arguments(given)):
        for other in (form, _with_plain_content(form), _with_content_parts(form)):
            if other.messages not in tried:
                tried.append(other.messages)
                yield other


def _with_plain_content(conversation: Conversation) -> Conversation:
    def plain(message: Message) -> str:
        content = message.get("content", "")
        if isinstance(content, str | list):
            return "".join(texts_of(message))
        return json.dumps(content, ensure_ascii=False, default=str)

    messages = [message | {"content": plain(message)} for message in conversation.messages]
    return _changed(conversation, messages, "every content as one string, so each was made one")


def _with_content_parts(conversation: Conversation) -> Conversation:
    def in_parts(message: Message) -> Message:
        content = message.get("content")
        return message | {"content": [{"type": "text", "text": content}]} if isinstance(content, str) else message

    messages = list(map(in_parts, conversation.messages))
    return _changed(conversation, messages, "content as a list of parts, so each text was put in one")


def _with_other_arguments(conversation: Conversation) -> Conversation:
    """Convert the arguments of tool calls from OpenAI's JSON strings to transformers' objects, or the other way."""
    messages = deepcopy(conversation.messages)
    for function in (function for message in messages for function in functions_called(message)):
        with suppress(KeyError, TypeError, ValueError):
            given = function["arguments"]
            function["arguments"] = (
                json.loads(given) if isinstance(given, str) else json.dumps(given, ensure_ascii=False)
            )
    return _changed(
        conversation, messages, "a call's arguments in the other form, JSON string or object, so they were converted"
    )


def _changed(conversation: Conversation, messages: list[Message], what: str) -> Conversation:
    return replace(conversation, messages=messages, remarks=(*conversation.remarks, f"This template takes {what}."))
