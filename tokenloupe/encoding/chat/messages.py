"""Read a conversation in the shapes that people have it: OpenAI's, ShareGPT's, a request, or a data set's record."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from typing import Any

import numpy as np

from tokenloupe.core.errors import LimitError, TokenloupeError
from tokenloupe.core.limits import MAX_ROWS
from tokenloupe.core.literals import read_literal
from tokenloupe.core.rows import Role
from tokenloupe.core.wording import listing, quoted

Message = dict[str, Any]

ARGUMENTS_OF_EVERY_TEMPLATE = ("documents", "continue_final_message")
_MESSAGE_FIELDS = ("messages", "conversations", "conversation")
_NAMES_FOR_ASSISTANT = ("gpt", "bot", "model", "ai", "assistant", "chatbot")
_TRAINING_FLAGS = ("weight", "train", "training", "loss", "loss_mask", "masked")
_SHAREGPT_ROLES = {"human": "user", "gpt": "assistant", "observation": "tool", "function_call": "assistant"}
_ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "assistant": "assistant",
    "tool": "tool",
    "function": "tool",
    "ipython": "tool",
}
_EXAMPLE = '[{"role": "user", "content": "Hello"}]'


@dataclass(frozen=True)
class Conversation:
    messages: list[Message]
    """The messages, in the form that `apply_chat_template` takes."""
    tools: list[Any] | None = None
    remarks: tuple[str, ...] = ()
    """Sentences that tell the user what was converted or left out."""
    variables: Mapping[str, Any] = field(default_factory=dict)
    """The other keywords of `apply_chat_template`, such as enable_thinking, documents and continue_final_message."""

    @property
    def continues_final_message(self) -> bool:
        return bool(self.variables.get("continue_final_message"))

    @property
    def misnamed_replies(self) -> list[str]:
        """The roles, such as "bot" or "Assistant", that were probably meant to be "assistant"."""
        roles = dict.fromkeys(message["role"] for message in self.messages if message["role"] != "assistant")
        return [role for role in roles if role.strip().lower() in _NAMES_FOR_ASSISTANT]

    @property
    def has_reply(self) -> bool:
        return any(message["role"] == "assistant" for message in self.messages)


def read_conversation(raw: Any, tools: Any = None, variables: Any = None) -> Conversation:
    """Read a list of messages, or a record that holds one. Either can also be typed as JSON or as Python."""
    remarks, variables = [], read_variables(variables)
    if isinstance(raw, str):
        raw = read_literal(raw, "the messages") if raw.strip() else []
    if isinstance(raw, list | tuple) and raw and _is_conversation(raw[0]):
        if len(raw) > 1:
            raise TokenloupeError(f"These are {len(raw):,} conversations.", "Give one, or audit them as a data set.")
        raw = raw[0]
    if isinstance(raw, Mapping) and _is_conversation(raw):
        record = dict(raw)
        raw, tools = _take_messages(record), tools or record.pop("tools", None)
        own = {name: record.pop(name) for name in ARGUMENTS_OF_EVERY_TEMPLATE if name in record}
        variables = read_variables(own) | read_variables(record.pop("chat_template_kwargs", None)) | variables
        if record:
            remarks.append(f"Not read: {listing([quoted(str(name)) for name in record])}.")
    raw = [raw] if isinstance(raw, Mapping) else raw
    if not isinstance(raw, list | tuple):
        raise TokenloupeError(f"Give the messages as a list, such as {_EXAMPLE}.")
    if not raw:
        raise TokenloupeError("There are no messages.", "Add one.")
    if len(raw) > MAX_ROWS:
        raise LimitError(f"There are {len(raw):,} messages, and the limit is {MAX_ROWS:,}.", "Give fewer.")
    messages = [_read_message(message, number) for number, message in enumerate(raw, start=1)]
    if isinstance(raw[0], Mapping) and "role" not in raw[0]:
        remarks.append("ShareGPT's “from” and “value” were read as role and content.")
    if flags := [quoted(name) for name in _TRAINING_FLAGS if any(name in message for message in messages)]:
        remarks.append(f"Not read: {listing(flags)}. The labels ignore such fields, though your trainer may not.")
    tools = variables.pop("tools", tools)
    return Conversation(messages, _read_tools(tools), tuple(remarks), variables)


def read_variables(raw: Any) -> dict[str, Any]:
    """Read a template's variables from a dict or JSON. Nulls are dropped, since Arrow writes them for missing keys."""
    if isinstance(raw, str):
        raw = read_literal(raw, "the template's variables") if raw.strip() else None
    if raw is None:
        return {}
    if not isinstance(raw, Mapping) or not all(isinstance(name, str) for name in raw):
        raise TokenloupeError('Give the template\'s variables by name, as in {"enable_thinking": false}.')
    return {name: value for name, value in raw.items() if value is not None}


def role_of(message: Message) -> Role:
    return _ROLES.get(message["role"], "user")


def has_other_parts(message: Message) -> bool:
    """Tell whether a message has a part that is not text, such as an image."""
    return isinstance(message.get("content"), list) and len(message["content"]) > len(texts_of(message))


def texts_of(message: Message) -> list[str]:
    """List the texts in a message: its content, or each text part if the content is a list of parts."""
    content = message.get("content", "")
    if isinstance(content, str):
        return [content]
    return [part["text"] for part in content if _is_text_part(part)] if isinstance(content, list) else []


def with_texts(message: Message, texts: list[str]) -> Message:
    """Copy a message, replacing the texts that `texts_of` finds in it."""
    content, remaining = message.get("content"), iter(texts)
    if isinstance(content, list):
        parts = [part | {"text": next(remaining)} if _is_text_part(part) else part for part in content]
        return message | {"content": parts}
    return message | {"content": texts[0]} if isinstance(content, str) else message


def reasoning_fields(message: Message) -> list[str]:
    return [name for name in ("reasoning_content", "thinking", "reasoning") if message.get(name)]


def functions_called(message: Message) -> list[dict[str, Any]]:
    """List a message's tool calls, each as a dict with the function's name and arguments."""
    functions = (call.get("function", call) for call in message.get("tool_calls", ()))
    return [function for function in functions if isinstance(function, dict)]


def plain_data(value: Any) -> Any:
    """Convert objects to the plain values that transformers passes to a template.

    NumPy scalars, dataclasses and pydantic models become their values. An image or an array becomes its type's name.
    """
    try:
        return _plain(value)
    except RecursionError:
        raise TokenloupeError("The conversation is nested too deeply, or holds itself.", "Give plain JSON.") from None


def _plain(value: Any) -> Any:
    if value is None or type(value) in (str, int, float, bool):
        return value
    if isinstance(value, Mapping):
        return {_plain(name): _plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map(_plain, value))
    if isinstance(value, np.generic):
        return _plain(value.item())
    if isinstance(value, str | int | float):  # A subclass, such as an enum.
        return value[:] if isinstance(value, str) else value + 0
    if is_dataclass(value) and not isinstance(value, type):
        return _plain({one.name: getattr(value, one.name) for one in fields(value)})
    return _plain(value.model_dump()) if hasattr(value, "model_dump") else f"<{type(value).__name__}>"


def _is_text_part(part: object) -> bool:
    return isinstance(part, dict) and isinstance(part.get("text"), str)


def _is_conversation(value: object) -> bool:
    if isinstance(value, Mapping):
        return any(name in value for name in _MESSAGE_FIELDS) or isinstance(value.get("prompt"), list)
    return isinstance(value, list | tuple)


def _take_messages(record: dict[str, Any]) -> Any:
    """Remove the messages from a record and return them. TRL splits them into `prompt` and `completion`.

    A separate `system` field becomes the first message.
    """
    if holder := next((name for name in _MESSAGE_FIELDS if name in record), None):
        messages = record.pop(holder)
    else:
        messages = record.pop("prompt") + (
            record.pop("completion") if isinstance(record.get("completion"), list) else []
        )
    if isinstance(messages, list) and record.get("system") and isinstance(record["system"], str):
        return [{"role": "system", "content": record.pop("system")}, *messages]
    return messages


def _read_message(raw: Any, number: int) -> Message:
    raw = raw if isinstance(raw, Mapping) else plain_data(raw)
    if not isinstance(raw, Mapping):
        raise TokenloupeError(f"Message {number:,} is not a role with a content.", f"Write messages as {_EXAMPLE}.")
    # transformers leaves out what is None, since templates would print it.
    message = {name: value for name, value in raw.items() if value is not None}
    if "role" not in message and isinstance(speaker := message.pop("from", None), str) and "value" in message:
        value = message.pop("value")
        message = {"role": _SHAREGPT_ROLES.get(speaker.lower(), speaker.lower()), "content": value} | message
        if speaker == "function_call":
            calls = read_literal(value, f"the call in message {number:,}") if isinstance(value, str) else value
            calls = calls if isinstance(calls, list) else [calls]
            message |= {"content": "", "tool_calls": [{"type": "function", "function": call} for call in calls]}
    if not isinstance(message.get("role"), str):
        raise TokenloupeError(f"Message {number:,} has no role.", f"Write messages as {_EXAMPLE}.")
    if "content" not in raw and "content" not in message and "tool_calls" not in message:
        raise TokenloupeError(f"Message {number:,} has no content.", f"Write messages as {_EXAMPLE}.")
    if "tool_calls" in message:
        calls = message["tool_calls"] = plain_data(message["tool_calls"])
        if not isinstance(calls, list | tuple) or not all(isinstance(call, dict) for call in calls):
            raise TokenloupeError(f"The tool_calls of message {number:,} must be a list of calls, each an object.")
    return message


def _read_tools(tools: Any) -> list[Any] | None:
    if isinstance(tools, str):
        tools = read_literal(tools, "the tools") if tools.strip() else None
    if isinstance(tools, Mapping):
        tools = tools.get("tools", [tools])
    if tools is None:
        return None
    if not isinstance(tools, list | tuple) or not all(isinstance(tool, dict) or callable(tool) for tool in tools):
        raise TokenloupeError('Give the tools as a list of JSON schemas: [{"type": "function", "function": {…}}].')
    return list(tools)
