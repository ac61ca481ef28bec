"""Render a conversation, and find out where each message went, what is trained, and what the template left out.

A template does not say where it put things. Most messages are simply found in the text. For the rest we render
again with one thing changed, and see what changes.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from tokenloupe.core.affixes import common_affixes, common_prefix
from tokenloupe.core.inputs import check_text
from tokenloupe.core.rows import Region, Span
from tokenloupe.encoding.chat.forms import other_forms
from tokenloupe.encoding.chat.messages import Conversation, Message, functions_called, role_of, texts_of, with_texts
from tokenloupe.encoding.chat.template import ChatTemplate, TemplateFailedError, any_of

_STAND_IN = "\ufdd0"  # A noncharacter, which no template writes.
_REASONING_FIELDS = ("reasoning_content", "thinking", "reasoning")


class Omission(NamedTuple):
    """Something that was given, and is not in the rendered text."""

    what: Literal["tools", "tool call", "message", "part", "reasoning"]
    message: int | None = None


@dataclass(frozen=True)
class Rendering:
    conversation: Conversation
    """As the template got it."""
    text: str
    regions: tuple[Region, ...]
    """What came from the messages, in the order of the text."""
    trained: tuple[Span, ...]
    """The generation blocks or, if the template has none, each reply through the token that closes it."""
    has_generation_blocks: bool
    dropped: tuple[Omission, ...]
    breaks: tuple[Span, ...] = ()
    """Under `sanitize_control_tokens`, the control tokens that are to be read as plain text."""


def render(template: ChatTemplate, conversation: Conversation, add_generation_prompt: bool = False) -> Rendering:
    """Runs the template in this process. Only a worker may call it with a template that is not trusted."""
    return _Renderer(template, conversation, add_generation_prompt).rendering()


class _Renderer:
    def __init__(self, template: ChatTemplate, given: Conversation, add_generation_prompt: bool) -> None:
        self.template, self.add_generation_prompt = template, add_generation_prompt
        self.conversation, self.text, self.blocks = _run_adapting(template, given, add_generation_prompt)
        check_text(self.text, "the rendered conversation")
        self.messages = self.conversation.messages
        self.dropped = [
            Omission("part", index)
            for index, (before, after) in enumerate(zip(given.messages, self.messages, strict=True))
            if before is not after and _has_other_parts(before) and not _has_other_parts(after)
        ]

    def rendering(self) -> Rendering:
        regions = sorted(self._locate_texts())
        self._check_tools_and_reasoning()
        replies = self._replies(regions)
        trained = self.blocks if self.template.has_generation_blocks else [span for span, _ in replies]
        regions = sorted([*regions, *(region for _, region in replies if region)], key=lambda region: region.start)
        has_blocks, dropped = self.template.has_generation_blocks, tuple(dict.fromkeys(self.dropped))
        return Rendering(self.conversation, self.text, tuple(regions), tuple(trained), has_blocks, dropped)

    def _run(self, messages: list[Message], add_generation_prompt: bool) -> str | None:
        """The text of other messages. None if the template refuses them."""
        with suppress(TemplateFailedError):
            return self.template.run(replace(self.conversation, messages=messages), add_generation_prompt)[0]
        return None

    def _locate_texts(self) -> Iterator[Region]:
        """Where searching from the front and from the back agree, a text can be nowhere else."""
        pieces = [
            (index, part, text)
            for index, message in enumerate(self.messages)
            for part, text in enumerate(texts_of(message))
            if text.strip()
        ]
        cores = [text.strip() for _, _, text in pieces]
        searches = zip(_search_forward(self.text, cores), _search_backward(self.text, cores), strict=True)
        for (index, part, text), core, (first, last) in zip(pieces, cores, searches, strict=True):
            span = (first, first + len(core)) if first == last >= 0 else self._locate_by_trial(index, part)
            if span:
                yield self._region(index, part, text, *span)

    def _locate_by_trial(self, index: int, part: int) -> Span | None:
        texts = texts_of(self.messages[index])
        texts[part] = texts[part].replace(texts[part].strip(), _STAND_IN)
        changed = [*self.messages[:index], with_texts(self.messages[index], texts), *self.messages[index + 1 :]]
        other = self._run(changed, self.add_generation_prompt)
        if other == self.text:
            self.dropped.append(Omission("message", index))
        if other is None or other == self.text:
            return None
        prefix, suffix = common_affixes(self.text, other)
        return prefix, len(self.text) - suffix

    def _region(self, index: int, part: int, text: str, start: int, end: int) -> Region:
        """Take in the text's outer white space, where the template kept it."""
        message, offset = self.messages[index], text.rfind(self.text[start:end])
        if offset < 0:
            return Region(start, end, "messages", index, None, role_of(message))
        leading, trailing = text[:offset], text[offset + end - start :]
        if leading.isspace() and self.text.endswith(leading, 0, start):
            start, offset = start - len(leading), 0
        if trailing.isspace() and self.text.startswith(trailing, end):
            end += len(trailing)
        before = sum(map(len, texts_of(message)[:part]))
        return Region(start, end, "messages", index, before + offset, role_of(message))

    def _check_tools_and_reasoning(self) -> None:
        if self.conversation.tools:
            with suppress(TemplateFailedError):
                if (
                    self.template.run(replace(self.conversation, tools=None), self.add_generation_prompt)[0]
                    == self.text
                ):
                    self.dropped.append(Omission("tools"))
        if not any(message.get("tool_calls") or _reasoning_fields(message) for message in self.messages):
            return
        marked = deepcopy(self.messages)
        marks: dict[str, Omission] = {}
        for index, message in enumerate(marked):
            for function in functions_called(message):
                function["name"] = f"tokenloupe{len(marks)}mark"
                marks[function["name"]] = Omission("tool call", index)
            if fields := _reasoning_fields(message):
                message.update(dict.fromkeys(fields, f"tokenloupe{len(marks)}mark"))
                marks[message[fields[0]]] = Omission("reasoning", index)
        if (other := self._run(marked, self.add_generation_prompt)) is not None:
            self.dropped += [omission for mark, omission in marks.items() if mark not in other]

    def _replies(self, regions: Sequence[Region]) -> list[tuple[Span, Region | None]]:
        """Each reply through its closing token, and a region for it if it is more than its text."""
        by_message: dict[int, list[Region]] = {}
        for region in regions:
            by_message.setdefault(region.message, []).append(region)
        next_starts = dict(zip(regions, [*(region.start for region in regions[1:]), len(self.text)], strict=False))
        replies: list[tuple[Span, Region | None]] = []
        anchor = None
        for index, message in enumerate(self.messages):
            own = by_message.get(index)
            if message["role"] == "assistant" and own and _is_plain(message):
                replies.append(((own[0].start, self._close(own[-1].end, next_starts[own[-1]])), None))
            elif message["role"] == "assistant" and (own or Omission("message", index) not in self.dropped):
                last = own[-1] if own else anchor
                limit = next_starts[last] if last else regions[0].start if regions else len(self.text)
                start = self._reply_start(index, anchor)
                start = min(start, own[0].start) if own else start
                end = self._calls_end(index, start, limit) or (own[-1].end if own else start)
                end = max(end, own[-1].end) if own else end
                region = Region(start, end, "messages", index, None, "assistant")
                replies.append(((start, self._close(end, limit)), region))
            anchor = own[-1] if own else anchor
        return [reply for reply in replies if reply[0][0] < reply[0][1]]

    def _reply_start(self, index: int, anchor: Region | None) -> int:
        """Where the generation prompt for this reply would end. `anchor` is the last text before it."""
        prompt, start = self._run(self.messages[:index], True) or "", 0
        if anchor:
            written = self.text[anchor.start : anchor.end].rstrip()
            start = anchor.start + len(written)
            prompt = _after_last(prompt, written, self.text[start:])
        shared = common_prefix(prompt, self.text[start : start + len(prompt)])
        if shared < len(prompt):  # "<think>" and "<tool_call>" part ways inside a tag.
            shared = len(re.sub(r"(?<![^\s>\]])[^\s>\]]++\Z", "", prompt[:shared]))
        return start + shared

    def _calls_end(self, index: int, start: int, limit: int) -> int | None:
        """Where a reply's tool calls end, before the token that closes the turn."""
        functions = functions_called(self.messages[index])
        if not functions or Omission("tool call", index) in self.dropped:
            return None
        name, turns = str(functions[-1].get("name")), self._run(self.messages[: index + 1], False) or ""
        ending = turns[turns.rfind(name) :].rstrip()
        if name in turns and (found := self.text.find(ending, start, limit)) >= 0:
            closer = max(
                (token for token in self.template.closing_tokens if ending.endswith(token)), key=len, default=""
            )
            start, limit = found, found + len(ending) - len(closer)
        stop = any_of(self.template.stop_tokens).search(self.text, start, limit)
        return stop.start() if stop else limit

    def _close(self, end: int, limit: int) -> int:
        """Move from the end of a reply past the special token that closes it, if there is one before `limit`."""
        closing, stops = any_of(self.template.closing_tokens), any_of(self.template.stop_tokens)
        gap = self.text[end:limit]
        closer = closing.match(gap, len(gap) - len(gap.lstrip())) or stops.search(gap)
        # Cohere writes <|END_RESPONSE|><|END_OF_TURN_TOKEN|>, and stops on the second.
        while closer and closer[0] not in self.template.stop_tokens:
            following = closing.match(gap, closer.end())
            if not following or not (following[0] in self.template.stop_tokens or "end" in following[0].lower()):
                break
            closer = following
        return end + closer.end() if closer else end


def _run_adapting(
    template: ChatTemplate, given: Conversation, add_generation_prompt: bool
) -> tuple[Conversation, str, list[Span]]:
    """Render the messages as they are. If the template fails on them, try their equivalent forms."""
    try:
        return given, *template.run(given, add_generation_prompt)
    except TemplateFailedError:
        for other in other_forms(given):
            with suppress(TemplateFailedError):
                return other, *template.run(other, add_generation_prompt)
        raise


def _search_forward(text: str, pieces: Sequence[str]) -> list[int]:
    starts, reached = [], 0
    for piece in pieces:
        starts.append(text.find(piece, reached))
        reached = reached if starts[-1] < 0 else starts[-1] + len(piece)
    return starts


def _search_backward(text: str, pieces: Sequence[str]) -> list[int]:
    starts, reached = [], len(text)
    for piece in reversed(pieces):
        starts.append(text.rfind(piece, 0, reached))
        reached = reached if starts[-1] < 0 else starts[-1]
    return starts[::-1]


def _after_last(prompt: str, written: str, following: str) -> str:
    """What follows a message in a prompt. A message such as "a" also occurs in the header after it."""
    endings: list[str] = []
    end = len(prompt)
    while len(endings) < 20 and (found := prompt.rfind(written, 0, end)) >= 0:
        endings.append(prompt[found + len(written) :])
        end = found + len(written) - 1
    return max(endings, key=lambda ending: common_prefix(ending, following), default="")


def _reasoning_fields(message: Message) -> list[str]:
    return [name for name in _REASONING_FIELDS if message.get(name)]


def _is_plain(message: Message) -> bool:
    has_reasoning = _reasoning_fields(message) or any("</think>" in text for text in texts_of(message))
    return not has_reasoning and not message.get("tool_calls")


def _has_other_parts(message: Message) -> bool:
    """Whether it holds an image, say."""
    return isinstance(message.get("content"), list) and len(message["content"]) > len(texts_of(message))
