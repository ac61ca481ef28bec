"""What a chat template leaves out, adds or rewrites, and whether it marks the replies and prompts for the next."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from enum import Enum, auto

from tokenloupe.core.affixes import common_affixes, common_prefix
from tokenloupe.core.errors import Fix, TokenloupeError
from tokenloupe.core.inputs import ChatInput
from tokenloupe.core.settings import Settings
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import listing, quoted
from tokenloupe.encoding import encode_input
from tokenloupe.encoding.chat.encoder import given_template, render_chat
from tokenloupe.encoding.chat.messages import Message, reasoning_fields, texts_of
from tokenloupe.encoding.chat.rendering import Omission, Rendering
from tokenloupe.encoding.chat.template import any_of
from tokenloupe.encoding.result import Encoded
from tokenloupe.findings.fault import BareRow, Case, Fault
from tokenloupe.findings.finding import AuditWording, Finding, Place, Rule
from tokenloupe.findings.probes import ANSWER, CONVERSATIONS, EXCHANGE, QUESTION, REPLY, TWO_ROUNDS, try_conversation

_ADVICE = {
    "tools": "It never reads tools: describe them in the system message, or use a template for tool calling.",
    "documents": "It never reads documents: put them in a message, or use a template for retrieval.",
    "tool call": "It does not write tool_calls: put the call in the content, or use a template for tool calling.",
    "message": "Use a role that it writes. Some take content only as a string, and others only as a list of parts.",
    "part": "It writes only text. Use a model that takes such parts.",
    "reasoning": "Templates commonly keep the reasoning of the last reply only, or none.",
}
# This matches a tag such as <s> or [INST], with the name of a role if one follows directly.
_MARKUP = re.compile(r"(?:<[^<>\s]{1,40}>|\[/?[A-Z_]{3,20}\]|\0)(?:system|developer|user|assistant|model)?")
_TAG_OR_WORD = re.compile(r"<[^<>\s]{1,40}>|\w+|.", re.DOTALL)
_DATE = re.compile(r"\b(?:\d{4}-\d\d|(?:Jan|Feb|Mar|Apr|May|Ju[nl]|Aug|Sep|Oct|Nov|Dec)[a-z]*,?(?: \d\d?,)? \d{4})\b")
_ADDRESSES_THE_MODEL = re.compile(r"\bYour?\b")
_ABOUT_TOOLS = re.compile(r"tool|function|document|ipython|[{]", re.IGNORECASE)
_MAX_PREAMBLE = 5_000
_MIN_WORDS = 3
_CHARACTERS_BEFORE = 15


class Dropped(Enum):
    """What the template leaves out."""

    MESSAGE = auto()
    REASONING = auto()
    """Only reasoning is left out. Most templates do that on purpose, so it is a note."""
    OTHER = auto()


def template_faults(row: BareRow, chat: Rendering) -> Iterator[Fault]:
    """Check that the template wrote all of a conversation, and that it has a reply or asks for one."""
    conversation, is_completion = chat.conversation, row.prompt_ids is not None
    if not chat.has_generation_blocks and row.labels is not None and not is_completion:
        yield Fault("no-generation-block", is_note=True)
    is_prompt = chat.has_generation_prompt or conversation.continues_final_message
    if conversation.misnamed_replies and not is_completion:
        is_native = conversation.misnamed_replies == ["model"]  # Gemma's templates take this role as it is.
        yield Fault("no-reply", is_note=is_prompt or is_native)
    elif not conversation.has_reply and not is_prompt:
        yield Fault("no-reply", is_note=True)
    if (omitted := {omission.what for omission in chat.dropped}) == {"reasoning"}:
        yield Fault("template-drops-input", Dropped.REASONING, is_note=True)
    elif omitted:
        yield Fault("template-drops-input", Dropped.MESSAGE if "message" in omitted else Dropped.OTHER)


def template_drops_input(encoded: Encoded, _: list[Case]) -> Finding:
    chat = encoded.chat
    assert chat is not None
    shown = [one for one in chat.dropped if one.what != "reasoning"] or list(chat.dropped)
    return Finding(
        "template-drops-input",
        f"The model does not see {listing([_name(chat, one) for one in shown], 4)}.",
        f"The template leaves that out without an error. {' '.join(dict.fromkeys(_ADVICE[one.what] for one in shown))}",
    )


def _name(chat: Rendering, omission: Omission) -> str:
    if omission.message is None:
        return f"the {omission.what}"
    message, role = f"message {omission.message + 1:,}", chat.conversation.messages[omission.message]["role"]
    if omission.what == "message":
        return f"{message} (role {quoted(role)})"
    return f"the {'part that is not text' if omission.what == 'part' else omission.what} in {message}"


def no_reply(encoded: Encoded, _: list[Case]) -> Finding:
    assert encoded.chat is not None
    if misnamed := [quoted(role) for role in encoded.chat.conversation.misnamed_replies]:
        return Finding(
            "no-reply",
            f"A message with the role {listing(misnamed)} is not trained.",
            "Only the role “assistant” counts as a reply. Write it exactly so, in lower case.",
        )
    return Finding(
        "no-reply",
        "No message is a reply, and the model is not asked for one.",
        "To train, add a message with the role “assistant”. To generate, add the generation prompt.",
        fixes=()
        if encoded.kind == "completion"
        else (Fix("Add the generation prompt", {"add_generation_prompt": True}),),
    )


def no_generation_block(encoded: Encoded, _: list[Case]) -> Finding:
    return Finding(
        "no-generation-block",
        "This template marks no replies, so transformers' own assistant mask is all zeros.",
        "The labels shown here are derived: each reply, from the end of the generation prompt through its closing "
        "token. To train on replies only, put {% generation %} and {% endgeneration %} around them in the template.",
    )


def no_generation_block_in_checkpoint(tokenizer: LoadedTokenizer) -> Finding | None:
    chat = tokenizer.derived(try_conversation)
    if not isinstance(chat, Rendering) or chat.has_generation_blocks:
        return None
    return Finding(
        "no-generation-block",
        "The chat template marks no replies.",
        f"transformers' assistant mask is all zeros, even on the reply {quoted(REPLY)}. To train on replies only, put "
        "{% generation %} and {% endgeneration %} around them in the template.",
    )


def generation_prompt_disagrees(tokenizer: LoadedTokenizer) -> Finding | None:
    if not tokenizer.chat_template:
        return None
    try:
        prompted = render_chat(tokenizer, ChatInput([QUESTION], add_generation_prompt=True)).text
        answered = render_chat(tokenizer, EXCHANGE).text
    except TokenloupeError:
        return None
    _, asked, after_question = prompted.rpartition(QUESTION["content"])
    _, replied, after_reply = answered.rpartition(ANSWER["content"])
    if not asked or not replied:
        return None
    header = _after_closing_token(tokenizer, after_question)
    if header.strip() and after_reply.rstrip().endswith(header.strip()):
        return Finding(
            "generation-prompt-disagrees",
            "The chat template writes the generation prompt when it is not asked to.",
            f"Even a finished conversation ends in {quoted(header, 60)}, so every training example ends with an open "
            "turn. In the template, put that inside {% if add_generation_prompt %}.",
        )
    before_reply = answered[: -len(replied + after_reply)].rpartition(asked)[2]
    if before_reply.startswith(after_question.rstrip(" ")):
        return None
    start = after_question.rfind("<", 0, common_prefix(after_question, before_reply) + 1)
    start = max(start, 0)
    return Finding(
        "generation-prompt-disagrees",
        "A reply does not start with the generation prompt.",
        f"At inference the prompt ends in {quoted(after_question[start:], 60)}, but in a finished conversation "
        f"{quoted(before_reply[start:], 60) if before_reply[start:] else 'nothing'} stands there. Reasoning models "
        "often do this. A trainer that masks by the prompt's length then starts the labels at the wrong token.",
        severity="note",
    )


def _after_closing_token(tokenizer: LoadedTokenizer, text: str) -> str:
    """Return what follows the token that closes a question. After Mistral's [/INST], that is nothing."""
    added = any_of(tuple(token.content for token in tokenizer.added_tokens.values() if token.content.strip()))
    closer = added.match(text.lstrip())
    return text.lstrip()[closer.end() :].lstrip() if closer else text.lstrip()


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
    """Return the lines of prose before the first question that come from no message.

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


def template_rewrites_history_in_checkpoint(tokenizer: LoadedTokenizer) -> Finding | None:
    with suppress(TokenloupeError):
        encoded = encode_input(tokenizer, TWO_ROUNDS, Settings())
        if finding := template_rewrites_history(tokenizer, encoded):
            return replace(finding, headline="The chat template rewrites a reply once a question follows.", places=())
    return None


def _reply_to_try(messages: list[Message]) -> int | None:
    """Choose a reply that a question follows. One with reasoning is best, since templates drop that most often."""
    last_question = next((at for at in reversed(range(len(messages))) if messages[at]["role"] == "user"), 0)
    replies = [at for at in range(last_question) if messages[at]["role"] == "assistant"]
    reasoned = (at for at in replies if reasoning_fields(messages[at]) or "</think>" in "".join(texts_of(messages[at])))
    return next(reasoned, replies[0] if replies else None)


def _rendered_through(encoded: Encoded, chat: Rendering, index: int) -> Rendering | None:
    """Render the conversation up to a message. The result is kept, so typing in later messages costs nothing."""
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
    """Tell whether the only change is an EOS after the last turn's closing token, which Phi-3 writes."""
    without = was.removesuffix(tokenizer.special_token("eos") or "").rstrip()
    return len(without) > reply_end and now.startswith(without)


def _changed_parts(was: str, now: str) -> tuple[str, str]:
    """Return what differs, in whole tags and words. "<think></think>" and "</think>" give "<think>" and ""."""
    shared = max(was.rfind("\n", 0, common_prefix(was, now)), 0)
    before, after = (_TAG_OR_WORD.findall(text, shared) for text in (was, now))
    start, end = common_affixes(before, after)
    return "".join(before[start : len(before) - end]), "".join(after[start : len(after) - end])


def templates_disagree(tokenizer: LoadedTokenizer) -> Finding | None:
    others = tokenizer.facts.other_templates
    if not others:
        return None
    headline = "This checkpoint has several chat templates."
    fix = "Keep the one that the model was trained with in chat_template.jinja, and delete the others."
    for other in others:
        reading = tokenizer.with_chat_template(other.source)
        for example, conversation in CONVERSATIONS.items():
            ours, theirs = _written(tokenizer, conversation), _written(reading, conversation)
            if ours != theirs:
                start = max(common_prefix(ours, theirs) - _CHARACTERS_BEFORE, 0)
                ours, theirs = (quoted(text[start:], 60) if text else "nothing" for text in (ours, theirs))
                detail = f"For {example}, the tokenizer writes {ours}, and {other.reader} writes {theirs}"
                return Finding("templates-disagree", headline, f"{detail}, by the template in {other.file}. {fix}")
    files = listing([other.file for other in others])
    detail = f"What {files} holds is not the tokenizer's template, though our test conversations come out the same."
    return Finding("templates-disagree", headline, f"{detail} {fix}", severity="note")


def _written(tokenizer: LoadedTokenizer, conversation: ChatInput) -> str:
    """Give an empty text if the template refuses the conversation."""
    with suppress(TokenloupeError):
        return render_chat(tokenizer, conversation).text
    return ""


RULES = {
    "template-drops-input": Rule(
        "error",
        "The template leaves something out",
        explain=template_drops_input,
        in_audit=AuditWording(
            "lose something in the chat template",
            "loses something in the chat template",
            "Tools, a tool call or a message never reach the model.",
        ),
    ),
    "no-reply": Rule(
        "error",
        "No message counts as a reply",
        explain=no_reply,
        in_audit=AuditWording(
            "have no message that counts as a reply",
            "has no message that counts as a reply",
            "Only the role “assistant” is trained, in exactly that spelling.",
        ),
    ),
    "no-generation-block": Rule(
        "note",
        "The template marks no replies",
        explain=no_generation_block,
        on_checkpoint=no_generation_block_in_checkpoint,
        in_audit=AuditWording(
            "have replies that the template does not mark",
            "has replies that the template does not mark",
            "transformers' assistant mask would be all zeros. Here each reply counts as trained, with its closing "
            "token.",
        ),
    ),
    "generation-prompt-disagrees": Rule(
        "warning", "The generation prompt disagrees", on_checkpoint=generation_prompt_disagrees
    ),
    "template-adds-text": Rule("note", "The template adds text", on_text=template_adds_text),
    "template-rewrites-history": Rule(
        "note",
        "The template rewrites earlier turns",
        on_text=template_rewrites_history,
        on_checkpoint=template_rewrites_history_in_checkpoint,
    ),
    "templates-disagree": Rule("warning", "The chat templates disagree", on_checkpoint=templates_disagree),
}
