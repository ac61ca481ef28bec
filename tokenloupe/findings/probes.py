"""The texts and conversations with which a checkpoint is tried when there is no input."""

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.inputs import ChatInput
from tokenloupe.core.settings import Settings
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.encoding import encode_input
from tokenloupe.encoding.chat.rendering import Rendering

# Each text shows one way in which pipelines commonly differ.
TEXTS = (
    "Hello",
    "hello world",
    "A CAPITAL",
    "café",
    "cafe\u0301",
    " leading",
    "trailing ",
    "two  spaces",
    "line\nbreak\ttab",
    "don't (really)...",
    "in 2026, 3.14",
    "  12345",
    "€5 or 10°",
    "ﬁne ½ Ａ",
    "欢迎光临",
    "안녕 Привет ΟΔΟΣ",
    "🦉",
    "zero\u200bwidth\u00a0space",
    "antidisestablishmentarianism",
    "a ------- b ----------",
    "x" * 150,
)
REPLY = "Blue"
_SYSTEM = {"role": "system", "content": "Be brief."}
QUESTION = {"role": "user", "content": "Name a colour."}
ANSWER = {"role": "assistant", "content": REPLY}
_SPACED = [{"role": "user", "content": " Name one.\n"}, {"role": "assistant", "content": "<think>Hm.</think> Red\n"}]
_PARAMETERS = {
    "type": "object",
    "properties": {"x": {"type": "integer", "description": "A number."}},
    "required": ["x"],
}
_TOOL = {"type": "function", "function": {"name": "double", "description": "Double it.", "parameters": _PARAMETERS}}
_CALL = {"id": "call00001", "type": "function", "function": {"name": "double", "arguments": {"x": 2}}}
_TOOL_USE = [
    {"role": "assistant", "content": "", "tool_calls": [_CALL]},
    {"role": "tool", "tool_call_id": "call00001", "name": "double", "content": "4"},
]
EXCHANGE = ChatInput([QUESTION, ANSWER])
_REASONED = {"role": "assistant", "content": "<think>\nRoses are red.\n</think>\n\nRed"}
TWO_ROUNDS = ChatInput([{"role": "user", "content": "Name one."}, _REASONED, QUESTION, ANSWER])
CONVERSATIONS = {
    "a question and its answer": EXCHANGE,
    "a question with the generation prompt": ChatInput([QUESTION], add_generation_prompt=True),
    "a conversation with a system message": ChatInput([_SYSTEM, QUESTION, ANSWER]),
    "a conversation of two rounds": ChatInput([*_SPACED, QUESTION, ANSWER]),
    "a conversation with a tool call": ChatInput([QUESTION, *_TOOL_USE, ANSWER], [_TOOL]),
}


def try_conversation(tokenizer: LoadedTokenizer) -> Rendering | str | None:
    """Render a question and its answer. Return the template's error if it fails, and None if there is no template."""
    try:
        return encode_input(tokenizer, EXCHANGE, Settings()).chat if tokenizer.chat_template else None
    except TokenloupeError as error:
        return str(error)


def closing_header(tokenizer: LoadedTokenizer) -> str:
    """Return the header of a user's turn if that is what ends a reply, as under GLM's template, or else ""."""
    chat = tokenizer.derived(try_conversation)
    return chat.closing_header if isinstance(chat, Rendering) else ""
