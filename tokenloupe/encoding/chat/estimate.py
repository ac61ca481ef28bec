"""Estimate what a conversation costs under OpenAI's chat models, which have no public template.

The rule is from OpenAI's cookbook, "How to count tokens with tiktoken". A message costs its role, its content and
3 framing tokens. A name costs its own tokens and 1 more. The start of the reply costs 3. So the one message "Hello"
costs 8:

    ⟨framing⟩ user ⟨framing⟩ Hello ⟨framing⟩
    ⟨framing⟩ ⟨framing⟩ ⟨framing⟩

The rule gives only the numbers. Where the framing tokens stand is our choice.
"""

from collections.abc import Iterator
from dataclasses import replace

from tokenloupe.core.errors import Fix, TokenloupeError
from tokenloupe.core.framing import FRAMING_TOKEN, framed
from tokenloupe.core.inputs import Input
from tokenloupe.core.rows import Region, Row
from tokenloupe.core.settings import Settings
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import count, listing, quoted
from tokenloupe.encoding.chat.messages import Conversation, Message, role_of, texts_of
from tokenloupe.encoding.chat.rendering import Rendering
from tokenloupe.encoding.result import Encoded
from tokenloupe.encoding.texts import encode_text

REPLY_TOKENS = 3
RULE = (
    "This is an estimate by OpenAI's published rule, which it checked up to GPT-4o: 3 framing tokens for each message, "
    f"1 for a name and {REPLY_TOKENS} to start the reply. Their IDs and places are not published. The model's answer "
    "and its reasoning are billed on top."
)
NOT_COUNTED = "Tools and images are not counted."
_COUNTED_FIELDS = {"role", "name", "content"}


def frame(conversation: Conversation) -> Rendering:
    """Write a conversation out with a framing token wherever the rule counts one."""
    pieces: list[str] = []
    regions: list[Region] = []
    ends = [0]
    for index, message in enumerate(conversation.messages):
        header = FRAMING_TOKEN.join(["", *_role_and_name(message, index), ""])
        content = _content(message, index)
        start = ends[-1] + len(header)
        if content:
            regions.append(Region(start, start + len(content), "messages", index, 0, role_of(message)))
        pieces += [header, content, FRAMING_TOKEN]
        ends.append(start + len(content) + len(FRAMING_TOKEN))
    remarks = [*conversation.remarks, RULE]
    if unread := [quoted(name) for name in conversation.variables]:
        remarks.append(f"The rule has no use for {listing(unread)}, so that changes no count.")
    if uncounted := list(_uncounted(conversation)):
        remarks.append(f"This count leaves out {listing(uncounted, 6)}, so the bill may be larger.")
    return Rendering(
        replace(conversation, remarks=tuple(remarks), variables={}),
        "".join(pieces) + FRAMING_TOKEN * REPLY_TOKENS,
        tuple(regions),
        trained=(),
        has_generation_blocks=False,
        dropped=(),
        has_generation_prompt=True,
        is_estimate=True,
        line_starts=tuple(ends[1:]),
    )


def encode_framed(tokenizer: LoadedTokenizer, given: Input, chat: Rendering, settings: Settings) -> Encoded:
    """Encode what `frame` wrote. The framing tokens get `FRAMING_ID`."""
    if settings.padding not in (False, "do_not_pad"):
        raise TokenloupeError(
            "A request to OpenAI is never padded, so padding would only spoil the estimate.",
            "Turn padding off.",
            fixes=[Fix("Turn padding off", {"padding": False})],
        )
    own = tokenizer.derived(framed)
    unsplit = replace(settings, split_special_tokens=None)  # Splitting would spell the framing token out.
    encoded = encode_text(own, given, chat.text, "the conversation", unsplit)

    def hidden(row: Row) -> Row:
        dropped = tuple(replace(one, input_ids=own.with_framing_ids(one.input_ids)) for one in row.dropped)
        return replace(row, input_ids=own.with_framing_ids(row.input_ids), dropped=dropped)

    [segment] = encoded.segments
    segment = replace(segment, input_ids=own.with_framing_ids(segment.input_ids), known_inventory=None)
    return replace(encoded, rows=tuple(map(hidden, encoded.rows)), segments=(segment,))


def _role_and_name(message: Message, index: int) -> list[str]:
    if not isinstance(message.get("name", ""), str):
        raise TokenloupeError(
            f"The name of message {index + 1:,} is not a string.", "Put it in quotes, or leave it out."
        )
    return [_checked(message[field], index) for field in ("role", "name") if field in message]


def _content(message: Message, index: int) -> str:
    content = message.get("content", "")
    if not isinstance(content, str) and not (
        isinstance(content, list) and all(isinstance(one, dict) for one in content)
    ):
        raise TokenloupeError(
            f"OpenAI would refuse the content of message {index + 1:,}.",
            'Give a string, or a list of parts such as {"type": "text", "text": "Hello"}.',
        )
    return _checked("".join(texts_of(message)), index)


def _checked(text: str, index: int) -> str:
    if FRAMING_TOKEN in text:
        raise TokenloupeError(
            f"Message {index + 1:,} holds {FRAMING_TOKEN}, which is how Tokenloupe draws OpenAI's framing tokens.",
            "Take it out, since the estimate adds them itself.",
        )
    return text


def _uncounted(conversation: Conversation) -> Iterator[str]:
    """Name what this request holds beyond the roles, names and texts that the rule counts."""
    messages = conversation.messages
    numbers = {
        ("tool",): len(conversation.tools or ()),
        ("tool call",): sum(len(message.get("tool_calls", ())) for message in messages),
        ("image or other part that is not text", "images or other parts that are not text"): sum(
            _part_count(message) - len(texts_of(message)) for message in messages
        ),
    }
    yield from (count(number, *nouns) for nouns, number in numbers.items() if number)
    fields = {str(name) for message in messages for name in message} - _COUNTED_FIELDS - {"tool_calls"}
    yield from (f"the field {quoted(name)}" for name in sorted(fields))


def _part_count(message: Message) -> int:
    content = message.get("content", "")
    return len(content) if isinstance(content, list) else 1
