"""The input as it stands in the boxes, and the way from there to one of the engine's inputs and back."""

import json
from contextlib import suppress
from typing import Annotated, Any, Literal, cast, get_args

from pydantic import Field

from components.shell.state import State
from components.shell.visit import get_text, set_text
from tokenloupe.core import inputs
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.escapes import escape, needs_escapes, unescape
from tokenloupe.core.inputs import Input, Kind, split_words
from tokenloupe.encoding.chat.messages import read_conversation

Speaker = Literal["system", "user", "assistant", "tool"]
OptionalBox = Literal["text_target", "answer", "tools", "chat_template", "ids_text"]

MAX_MESSAGE_BOXES = 30
OPENING_TEXT = "What is unhappiness? Tokenisation lost my 🦉"
OPENING_TEXTS = {
    "text": OPENING_TEXT,
    "prompt": "Q: Name a river.\nA:",
    "completion": " The Nile.",
    "message_0": "Name a river.",
    "message_1": "The Nile runs north.",
}
BOXES: dict[Kind, dict[str, str]] = {
    "text": {"text": "text", "text_target": "text_target"},
    "pair": {"text": "text", "text_pair": "pair", "answer": "answer"},
    "words": {"text": "text", "labels": "word_labels"},
    "chat": {"messages": "messages", "tools": "tools", "chat_template": "chat_template"},
    "completion": {"prompt": "prompt", "completion": "completion"},
    "ids": {"ids": "ids", "labels": "ids_labels", "attention_mask": "ids_mask", "text": "ids_text"},
}
"""For each kind of input, the box of each field that is typed."""
CHOICES: dict[Kind, tuple[str, ...]] = {
    "pair": ("occurrence",),
    "words": ("every_piece",),
    "chat": ("add_generation_prompt", "sanitize_control_tokens"),
}
"""And the fields that are chosen."""
_PLAIN_BOXES = ("text", "pair", "text_target", "answer", "prompt", "completion", "ids_text")
_REQUIRED_BOXES = ("text", "messages", "prompt", "completion", "ids")


class TypedInput(State):
    kind: Kind = "text"
    escapes: bool = False
    open_boxes: list[OptionalBox] = []
    """A closed one keeps its text, but is no part of the input."""
    occurrence: Annotated[int, Field(ge=0, le=10**6)] = 0
    every_piece: bool = False
    speakers: Annotated[list[Speaker], Field(max_length=MAX_MESSAGE_BOXES)] = ["user", "assistant"]
    edits_json: bool = False
    """Whether the conversation is in one box as JSON, rather than in a box for each message."""
    add_generation_prompt: bool = False
    sanitize_control_tokens: bool | None = None

    def read(self) -> Input:
        fields: dict[str, Any] = {name: getattr(self, name) for name in CHOICES.get(self.kind, ())}
        for name, box in BOXES[self.kind].items():
            if self.is_open(box) and ((text := self.read_box(box)) or box in _REQUIRED_BOXES):
                fields[name] = text
        if self.kind == "pair":
            fields.setdefault("text_pair", None)
        if self.kind == "chat" and not self.edits_json:
            fields["messages"] = self.messages()
        if fields.get("chat_template") == get_text("unedited_template"):
            del fields["chat_template"]
        return inputs.INPUTS[self.kind](**fields)

    def write(self, given: Input) -> None:
        """Fill the boxes exactly, switching escapes on if a box would alter a text."""
        self.kind = given.kind
        for name in CHOICES.get(given.kind, ()):
            setattr(self, name, getattr(given, name))
        for name, box in BOXES[given.kind].items():
            text = _as_typed(getattr(given, name), given.kind)
            if text or self.is_open(box):
                self.write_box(box, text)
            if text and not self.is_open(box):
                self.open_boxes = [*self.open_boxes, cast(OptionalBox, box)]
        if isinstance(given, inputs.ChatInput):
            self.edits_json = not self.show_as_messages()

    def is_open(self, box: str) -> bool:
        return box in self.open_boxes or box not in get_args(OptionalBox)

    def read_box(self, box: str) -> str:
        typed = get_text(box, OPENING_TEXTS.get(box, ""))
        return unescape(typed) if self.escapes and box in self._plain_boxes() else typed

    def write_box(self, box: str, text: str) -> None:
        is_plain = box in self._plain_boxes()
        if is_plain and needs_escapes(text):
            self.switch_escapes(True)
        set_text(box, escape(text) if is_plain and self.escapes else text)

    def switch_escapes(self, is_on: bool) -> None:
        """Only the spelling in the boxes changes, never the input."""
        texts = {box: self.read_box(box) for box in self._plain_boxes()}
        self.escapes = is_on or self.needs_escapes()
        for box, text in texts.items():
            if text:
                set_text(box, escape(text) if self.escapes else text)

    def needs_escapes(self) -> bool:
        return any(needs_escapes(self.read_box(box)) for box in self._plain_boxes())

    def messages(self) -> list[dict[str, str]]:
        speakers = enumerate(self.speakers)
        return [{"role": speaker, "content": self.read_box(f"message_{number}")} for number, speaker in speakers]

    def set_messages(self, messages: list[dict[str, Any]]) -> None:
        self.speakers = [message["role"] for message in messages]
        for number, message in enumerate(messages):
            self.write_box(f"message_{number}", message["content"])

    def show_as_json(self) -> None:
        set_text("messages", _as_typed(self.messages(), "chat"))
        self.edits_json = True

    def show_as_messages(self) -> bool:
        """Move the JSON into a box for each message, unless it holds more than those can."""
        with suppress(TokenloupeError):
            conversation = read_conversation(get_text("messages"))
            has_extras = conversation.tools or any("Not read" in remark for remark in conversation.remarks)
            messages = conversation.messages
            if not has_extras and len(messages) <= MAX_MESSAGE_BOXES and all(map(_fits_a_box, messages)):
                self.set_messages(messages)
                self.edits_json = False
                return True
        return False

    def _plain_boxes(self) -> tuple[str, ...]:
        """Those that hold text rather than code, which has escapes of its own."""
        return (*_PLAIN_BOXES, *(f"message_{number}" for number in range(len(self.speakers))))


def _fits_a_box(message: dict[str, Any]) -> bool:
    is_plain = message.keys() == {"role", "content"} and isinstance(message["content"], str)
    return is_plain and message["role"] in get_args(Speaker)


def _as_typed(value: Any, kind: Kind) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    if kind == "words" and split_words(spaced := " ".join(map(str, value))) == list(map(str, value)):
        return spaced if spaced[:1] not in "[{(" else json.dumps(value, ensure_ascii=False)
    if kind == "chat" and isinstance(value, list):
        return "[\n" + ",\n".join(f"  {json.dumps(item, ensure_ascii=False, default=str)}" for item in value) + "\n]"
    return json.dumps(value, ensure_ascii=False, default=str)
