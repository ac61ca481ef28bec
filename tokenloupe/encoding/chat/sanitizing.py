"""Apply `sanitize_control_tokens`, which reads a control token such as <|im_end|> inside a message as plain text.

The template's own control tokens are not affected. transformers puts a private-use character, a "bracket", on each side
of the messages' control tokens, renders the template, and encodes the pieces between brackets separately. It returns
only IDs, so we take the same steps and keep the offsets too.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import tokenizers

from tokenloupe.core.call_texts import read_call_texts
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.inputs import Input
from tokenloupe.core.rows import Region, Segment, Span
from tokenloupe.core.settings import Settings
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.transformers_internals import mark_control_tokens, template_literal_text
from tokenloupe.core.wording import quoted
from tokenloupe.encoding.assembly import assemble_rows
from tokenloupe.encoding.chat.messages import Conversation, texts_of
from tokenloupe.encoding.chat.rendering import Rendering, render
from tokenloupe.encoding.chat.template import ChatTemplate, any_of
from tokenloupe.encoding.plan import WINDOWS_OFF, make_plan
from tokenloupe.encoding.result import Encoded

_OPEN, _CLOSE = "\U000f0000", "\U000f0001"


@dataclass(frozen=True)
class ControlTokenChoices:
    certain: tuple[str, ...]
    if_in_template: tuple[str, ...]


def control_token_choices(tokenizer: LoadedTokenizer) -> ControlTokenChoices:
    """Sort the added tokens into those that are control tokens, and those that are only if the template writes them.

    Special tokens always are. If the tokenizer has its own list of control tokens, that decides about the rest.
    """
    listed, added = tokenizer.chat_control_tokens, tokenizer.added_tokens.values()
    certain = tuple(token.content for token in added if token.special or token.content in (listed or ()))
    others = tuple(token.content for token in added if not token.special and not token.content.isspace())
    return ControlTokenChoices(certain, others if listed is None else ())


def render_sanitized(
    choices: ControlTokenChoices, template: ChatTemplate, conversation: Conversation, add_generation_prompt: bool
) -> Rendering:
    unmarked = render(template, conversation, add_generation_prompt)
    written = template_literal_text(template.source)
    control = any_of((*choices.certain, *(token for token in choices.if_in_template if token in written)))
    given = unmarked.conversation
    messages, tools, variables = mark_control_tokens([given.messages, given.tools, given.variables], control)
    if (messages, tools, variables) == (given.messages, given.tools, given.variables):
        return unmarked
    marked = render(
        template, replace(given, messages=messages, tools=tools, variables=variables), add_generation_prompt
    )
    brackets = [match.start() for match in re.finditer(f"[{_OPEN}{_CLOSE}]", marked.text)]
    text = marked.text.replace(_OPEN, "").replace(_CLOSE, "")

    def without_brackets(start: int, end: int) -> Span:
        return start - bisect_left(brackets, start), end - bisect_left(brackets, end)

    def moved(region: Region) -> Region:
        start, end = without_brackets(region.start, region.end)
        offset = "".join(texts_of(given.messages[region.message])).find(text[start:end])
        return region._replace(start=start, end=end, offset=None if offset < 0 or region.offset is None else offset)

    # A template that slices strings can separate a pair of brackets. A single bracket still splits the text.
    breaks = re.finditer(f"{_OPEN}(?:{control.pattern}){_CLOSE}|[{_OPEN}{_CLOSE}]", marked.text)
    return replace(
        marked,
        conversation=given,
        text=text,
        regions=tuple(map(moved, marked.regions)),
        trained=tuple(without_brackets(*span) for span in marked.trained),
        breaks=tuple(without_brackets(*match.span()) for match in breaks),
    )


def encode_sanitized(tokenizer: LoadedTokenizer, given: Input, chat: Rendering, settings: Settings) -> Encoded:
    if settings.return_overflowing_tokens:
        raise TokenloupeError(
            "transformers makes no windows of a sanitized chat.", "Turn windows off.", fixes=[WINDOWS_OFF]
        )
    call_texts = read_call_texts(chat.text, None, names=("the rendered conversation",))
    ids: list[int] = []
    spans: list[Span] = []
    word_ids: list[int | None] = []
    for token_id, span, starts_word in _tokens(tokenizer, chat):
        ids.append(token_id)
        spans.append(span)
        word_ids.append((word_ids[-1] or 0) + starts_word if word_ids else 0)
    segment = Segment(0, 0, chat.text, ids, list(map(tokenizer.id_to_token, ids)), spans, word_ids)
    plan = make_plan(tokenizer, settings, call_texts)
    rows = assemble_rows(tokenizer, [segment], settings, plan)
    return Encoded(tokenizer, given, call_texts, settings, plan, rows, (segment,))


def _tokens(tokenizer: LoadedTokenizer, chat: Rendering) -> Iterator[tuple[int, Span, bool]]:
    """Yield each token's ID, its place in the text, and whether it starts a word."""
    usual, plain = tokenizer.private_backend(), tokenizers.Tokenizer(tokenizer.model)
    plain.normalizer, plain.pre_tokenizer = usual.normalizer, usual.pre_tokenizer
    newline = usual.encode("\n", add_special_tokens=False).ids
    edges = [0, *(edge for span in chat.breaks for edge in span), len(chat.text)]
    for number, (start, end) in enumerate(pairwise(edges)):
        piece, is_control = chat.text[start:end], number % 2 == 1
        if not piece:
            continue
        backend = plain if is_control else usual
        # SentencePiece adds a space at the start of a text. Putting a line feed first keeps that space off the piece.
        [encoding] = backend.encode_batch(["\n" + piece], add_special_tokens=False)
        skipped, shift = len(newline), start - 1
        if number == 0 or encoding.ids[:skipped] != newline:
            [encoding], skipped, shift = backend.encode_batch([piece], add_special_tokens=False), 0, start
        if is_control and tokenizer.token_to_id(piece) in encoding.ids[skipped:]:
            raise TokenloupeError(
                f"{quoted(piece)} cannot be sanitized: the model spells it from plain text too.", "Remove it instead."
            )
        previous = None
        for token_id, span, word in list(zip(encoding.ids, encoding.offsets, encoding.word_ids, strict=True))[skipped:]:
            yield token_id, (max(span[0] + shift, start), span[1] + shift), word != previous
            previous = word
