"""Declare the kinds of input, each with its fields.

Links, stored state, fixes and the command line all read these declarations. `encoding/__init__.py` says how each kind
is encoded, and the app has a table of the boxes in which each is typed.
"""

# ruff: noqa: RUF009 (`_field` returns a dataclass field)
import re
from collections.abc import Sequence
from dataclasses import MISSING, dataclass, field, fields
from functools import cache
from typing import Any, ClassVar, Literal, get_args

from tokenloupe.core.errors import LimitError, TokenloupeError
from tokenloupe.core.limits import MAX_TEXT_CHARACTERS

Texts = str | Sequence[str] | Sequence[Sequence[str]]
Source = str | tuple[str, ...]
"""One text, either as a string or split into words."""
Sample = tuple[Source, ...]
"""One text, or a pair of texts."""

Kind = Literal["text", "pair", "words", "chat", "completion", "ids"]
Form = Literal["text", "words", "messages", "code", "choice"]
"""How a user gives a field.

A "text" is taken exactly as it is typed. "words", "messages" and "code" are parsed from a syntax such as JSON, or
passed as Python values. A "choice" is picked from a list.
"""

Objective = Literal[
    "causal",
    "masked",
    "seq2seq",
    "preference",
    "token-classes",
    "sequence-classes",
    "regression",
    "multiple-choice",
    "span",
]
"""What a batch trains, which decides what its labels mean."""

SEGMENT_NAMES = ("the text", "the second text")


@dataclass(frozen=True)
class InputField:
    name: str
    form: Form
    meaning: str
    parameter: str
    """The name of this field in a link's query."""
    flag: str | None
    """Its flag in `tokenloupe encode`. "TEXT" means the positional argument."""
    choices: tuple[object, ...]
    """The values that a choice can have. If there are none, it can be any whole number from 0."""
    is_required: bool
    default: Any


def _field(
    form: Form,
    meaning: str,
    default: Any = MISSING,
    *,
    parameter: str | None = None,
    flag: str | None = None,
    choices: tuple[object, ...] = (),
) -> Any:
    declared = {"form": form, "meaning": meaning, "parameter": parameter, "flag": flag, "choices": choices}
    return field(default=default, metadata=declared)


class _Input:
    kind: ClassVar[Kind]
    title: ClassVar[str]
    trained_part: ClassVar[str | None] = None
    """What messages call the part that is trained, such as "reply". Only chats and completions have one."""


_TARGET = "The text whose IDs are the labels of a sequence-to-sequence model."
_TRAINER = "Make the IDs and labels as this trainer does."
_VARIABLES = "Values for the variables that the chat template reads, such as enable_thinking=false."


@dataclass(frozen=True)
class TextInput(_Input):
    kind = "text"
    title = "Text"
    text: Texts = _field("text", "The text.", flag="TEXT")
    text_target: Texts | None = _field("text", _TARGET, None, flag="--target")


@dataclass(frozen=True)
class PairInput(_Input):
    kind = "pair"
    title = "Pair"
    text: Texts = _field("text", "The first text.", flag="TEXT")
    text_pair: Texts | None = _field("text", "A second text.", parameter="pair", flag="--pair")
    answer: str = _field("text", "A part of the second text, to find the positions of.", "", flag="--answer")
    occurrence: int = _field("choice", "Which of the answer's places is meant, counted from 0.", 0)
    text_target: Texts | None = _field("text", _TARGET, None, flag="--target")


@dataclass(frozen=True)
class WordsInput(_Input):
    kind = "words"
    title = "Words"
    text: str | Sequence[str] = _field("words", "The words.", flag="TEXT")
    labels: str | Sequence[str | int] | None = _field(
        "code", "One label for each word, such as 'O B-LOC I-LOC'.", None, flag="--labels"
    )
    every_piece: bool = _field("choice", "Label every piece of a word.", False, choices=(False, True))
    text_pair: str | Sequence[str] | None = _field("words", "A second text.", None, parameter="pair", flag="--pair")


@dataclass(frozen=True)
class ChatInput(_Input):
    kind = "chat"
    title = "Chat"
    trained_part = "reply"
    messages: Any = _field("messages", "A conversation, as JSON or as a Python list.", flag="--chat")
    tools: Any = _field("code", "The tools' JSON schemas.", None, flag="--tools")
    add_generation_prompt: bool = _field(
        "choice", "End with the start of a reply.", False, flag="--add-generation-prompt", choices=(False, True)
    )
    chat_template: str | None = _field(
        "code", "A Jinja template to use in place of the checkpoint's.", None, flag="--chat-template"
    )
    sanitize_control_tokens: bool | None = _field(
        "choice",
        "Read the control tokens inside messages as plain text.",
        None,
        flag="--sanitize-control-tokens",
        choices=(None, False, True),
    )
    variables: Any = _field("code", _VARIABLES, None, flag="--var")
    trainer: str | None = _field("choice", _TRAINER, None, flag="--trainer", choices=(None, "trl"))


@dataclass(frozen=True)
class CompletionInput(_Input):
    kind = "completion"
    title = "Completion"
    trained_part = "completion"
    prompt: Any = _field("text", "What the model is given: a text, or a list of messages.", flag="TEXT")
    completion: Any = _field("text", "What follows the prompt, and is trained.", flag="--completion")
    rejected: Any = _field("text", "A worse completion, which makes this a preference pair.", None, flag="--rejected")
    trainer: str | None = _field("choice", _TRAINER, None, flag="--trainer", choices=(None, "trl"))
    variables: Any = _field("code", _VARIABLES, None, flag="--var")


@dataclass(frozen=True)
class IdsInput(_Input):
    kind = "ids"
    title = "IDs"
    ids: Any = _field("code", "A list, a batch, a log line or token strings.")
    labels: Any = _field("code", "Labels that were given apart from the IDs.", None)
    attention_mask: Any = _field("code", "A mask that was given apart from the IDs.", None)
    text: Texts | None = _field("text", "The text that the IDs should be the encoding of.", None)
    objective: Objective | None = _field(
        "choice", "What the batch trains. It is inferred if left out.", None, choices=(None, *get_args(Objective))
    )


Input = TextInput | PairInput | WordsInput | ChatInput | CompletionInput | IdsInput
INPUTS: dict[str, type[Input]] = {
    one.kind: one for one in (TextInput, PairInput, WordsInput, ChatInput, CompletionInput, IdsInput)
}


@cache
def fields_of(kind: str) -> dict[str, InputField]:
    """Return the fields of a kind of input, by name."""
    return {
        one.name: InputField(
            name=one.name,
            is_required=one.default is MISSING,
            default=None if one.default is MISSING else one.default,
            **{**one.metadata, "parameter": one.metadata["parameter"] or one.name},
        )
        for one in fields(INPUTS[kind])
    }


def check_text(text: str, name: str) -> None:
    """Refuse text that is too long, or that the Rust tokenizer cannot take."""
    subject = name[0].upper() + name[1:] if name.startswith("the ") else name
    if len(text) > MAX_TEXT_CHARACTERS:
        raise LimitError(
            f"{subject} has {len(text):,} characters, and the limit is {MAX_TEXT_CHARACTERS:,}.",
            "Shorten it, or split it into rows and audit them as a data set.",
        )
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise TokenloupeError(
            f"{subject} has a lone surrogate, U+{ord(text[error.start]):04X}, at character {error.start:,}.",
            "That is half of a character, often left by cutting an emoji or by reading bytes in the wrong encoding, "
            "and no tokenizer can read it. Delete it.",
        ) from None


def split_words(text: str) -> list[str]:
    """Split at spaces, tabs and line ends only, so that unusual spaces reach the tokenizer, as in text_offsets.js."""
    return re.findall("[^ \t\r\n]+", text)
