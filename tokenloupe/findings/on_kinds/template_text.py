"""Text that a chat template writes of its own accord, and earlier messages that it writes anew."""

import re

from tokenloupe.core.affixes import common_affixes, common_prefix
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.inputs import ChatInput
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import quoted
from tokenloupe.encoding.chat.encoder import given_template, render_chat
from tokenloupe.encoding.chat.messages import Message, reasoning_fields, texts_of
from tokenloupe.encoding.chat.rendering import Omission, Rendering
from tokenloupe.encoding.chat.template import any_of
from tokenloupe.encoding.result import Encoded
from tokenloupe.findings.finding import Finding, Place

# Markup, and a role's name at the start of a line of markup.
_MARKUP = re.compile(r"(?:<[^<>\s]{1,40}>|\[/?[A-Z_]{3,20}\]|\0)(?:system|developer|user|assistant|model)?")
_TAG_OR_WORD = re.compile(r"<[^<>\s]{1,40}>|\w+|.", re.DOTALL)
_DATE = re.compile(r"\b(?:\d{4}-\d\d|(?:Jan|Feb|Mar|Apr|May|Ju[nl]|Aug|Sep|Oct|Nov|Dec)[a-z]*,?(?: \d\d?,)? \d{4})\b")
_ADDRESSES_THE_MODEL = re.compile(r"\bYour?\b")
_ABOUT_TOOLS = re.compile(r"tool|function|document|ipython|[{]", re.IGNORECASE)
_MAX_PREAMBLE = 5_000
_MIN_WORDS = 3


def template_adds_text(tokenizer: LoadedTokenizer, encoded: Encoded) -> Finding | None:
    chat = encoded.chat
    lines = _own_lines(tokenizer, chat) if chat and not chat.is_estimate else []
    if not chat or not lines:
        return None
    own = " ".join(lines)
    advice = "The model reads that too, and it counts as tokens."
    if _ADDRESSES_THE_MODEL.search(own) and all(region.role != "system" for region in chat.regions):
        headline = "No system message was given, so the template wrote its own"
        advice += " A system message of your own usually replaces it."
    else:
        headline = "The template adds a date" if all(map(_DATE.search, lines)) else "The template adds text of its own"
    if _DATE.search(own):
        advice += " If it takes a date from the clock, the IDs change from day to day."
    places = (Place(0, 0, start := chat.text.find(line), start + len(line)) for line in lines[:10])
    return Finding("template-adds-text", f"{headline}: {quoted(own, 120)}", advice, tuple(places))


def _own_lines(tokenizer: LoadedTokenizer, chat: Rendering) -> list[str]:
    """The lines of prose before the first question that come from no message.

    What a template writes about tools or documents was asked for, so the search ends there.
    """
    first = next((region for region in chat.regions if region.role != "system"), None)
    if first is None:
        return []
    preamble = chat.text[: first.start]
    for region in reversed([region for region in chat.regions if region.end <= first.start]):
        preamble = f"{preamble[: region.start]}\n{preamble[region.end :]}"
    bare = _MARKUP.sub("\n", tokenizer.derived(_special_tokens).sub("\0", preamble[:_MAX_PREAMBLE]))
    lines = [line.strip() for line in bare.split("\n")]
    if chat.conversation.tools or chat.conversation.variables.get("documents"):
        lines = lines[: next((at for at, line in enumerate(lines) if _ABOUT_TOOLS.search(line)), len(lines))]
    return [line for line in lines if len(line.split()) >= _MIN_WORDS or _DATE.search(line)]


def _special_tokens(tokenizer: LoadedTokenizer) -> re.Pattern[str]:
    return any_of(tuple(map(tokenizer.id_to_token, filter(tokenizer.has_id, tokenizer.special_ids))))


def template_rewrites_history(tokenizer: LoadedTokenizer, encoded: Encoded) -> Finding | None:
    """Compare the conversation with how it was written when an earlier reply was still its last message."""
    chat = encoded.chat
    if not chat or chat.is_estimate or (index := _reply_to_try(chat.conversation.messages)) is None:
        return None
    if Omission("reasoning", index) in chat.dropped:  # template-drops-input says so.
        return None
    earlier = _rendered_through(encoded, chat, index)
    own = [region for region in earlier.regions if region.message == index] if earlier else []
    if earlier is None or not own:
        return None
    # What follows the reply's closing token ends the whole conversation, and is no part of the message.
    end = max(own[-1].end, *(end for _, end in earlier.trained[-1:]), 0)
    was = earlier.text[:end].rstrip()
    start = common_prefix(was, chat.text[:end])
    if start == len(was) or (start >= own[-1].end and _is_only_an_eos(tokenizer, was, own[-1].end, chat.text)):
        return None
    now_end = max((region.end for region in chat.regions if region.message == index), default=start)
    was_part, now_part = _changed_parts(was[: own[-1].end], chat.text[:now_end])
    if not was_part and not now_part:
        was_part, now_part = was[own[-1].end :], "".join(_MARKUP.findall(chat.text, now_end, now_end + 40)[:1])
    then = quoted(was_part, 60) if was_part else "nothing"
    now = f" where it now has {quoted(now_part, 60)}" if now_part else ", and now leaves that out"
    return Finding(
        "template-rewrites-history",
        f"A later message changed how the conversation is written up to message {index + 1:,}.",
        f"While that message was the last, the template wrote {then}{now}. So IDs that were collected turn by turn "
        "differ from the whole conversation's, and a cache of earlier turns cannot be reused past that point.",
        (Place(0, 0, min(start, len(chat.text) - 1), min(start + 1, len(chat.text))),),
    )


def _reply_to_try(messages: list[Message]) -> int | None:
    """The first reply that a question follows, or the first with reasoning, which templates drop most often."""
    last_question = next((at for at in reversed(range(len(messages))) if messages[at]["role"] == "user"), 0)
    replies = [at for at in range(last_question) if messages[at]["role"] == "assistant"]
    reasoned = (at for at in replies if reasoning_fields(messages[at]) or "</think>" in "".join(texts_of(messages[at])))
    return next(reasoned, replies[0] if replies else None)


def _rendered_through(encoded: Encoded, chat: Rendering, index: int) -> Rendering | None:
    """The conversation up to a message. The latest one is kept, so typing in later messages renders nothing more."""
    tokenizer, conversation = encoded.tokenizer, chat.conversation
    variables = {name: value for name, value in conversation.variables.items() if name != "continue_final_message"}
    shorter = ChatInput(
        conversation.messages[: index + 1],
        conversation.tools,
        chat_template=given_template(encoded.input),
        sanitize_control_tokens=False,
        variables=variables,
    )
    # The opening is part of the key because a template can write today's date there.
    key = shorter, chat.text[: chat.regions[0].start if chat.regions else 0]
    latest = tokenizer.derived(_latest_rendering)
    for known, rendering in latest[:]:
        if known == key:
            return rendering
    try:
        rendering = render_chat(tokenizer, shorter)
    except TokenloupeError:
        return None
    latest[:] = [(key, rendering)]
    return rendering


def _latest_rendering(_: LoadedTokenizer) -> list[tuple[object, Rendering]]:
    return []


def _is_only_an_eos(tokenizer: LoadedTokenizer, was: str, reply_end: int, now: str) -> bool:
    """Phi-3 writes an EOS after the token that closes the last turn."""
    without = was.removesuffix(tokenizer.special_token("eos") or "").rstrip()
    return len(without) > reply_end and now.startswith(without)


def _changed_parts(was: str, now: str) -> tuple[str, str]:
    """What differs, in whole tags and words: "<think></think>" against "</think>" gives "<think>" and nothing."""
    shared = max(was.rfind("\n", 0, common_prefix(was, now)), 0)
    before, after = (_TAG_OR_WORD.findall(text, shared) for text in (was, now))
    start, end = common_affixes(before, after)
    return "".join(before[start : len(before) - end]), "".join(after[start : len(after) - end])
