"""A conversation that was put together by hand, and is not what the checkpoint's template writes.

The template is run once on a few short conversations. What it writes between two messages is a joint, such as
"<|im_end|>\\n<|im_start|>assistant\\n". The rule looks for text that is nearly a joint and not exactly one. It never
has to understand the messages, so tools, reasoning and rows that were cut or packed raise no false alarm.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import NamedTuple

from tokenloupe.core.arrays import positions_of
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.inputs import ChatInput
from tokenloupe.core.settings import Settings
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import quoted
from tokenloupe.encoding import encode_input
from tokenloupe.encoding.chat.template import any_of
from tokenloupe.encoding.result import Encoded
from tokenloupe.findings.finding import Cell, Finding, Rule
from tokenloupe.findings.places import rows_named, token_places

_MAX_TOKENS_READ = 20_000
_MAX_STRETCHES_READ = 200
_STAND_IN = re.compile("Zq(system|user|assistant)Zq")
_PROBES = (("system", "user", "assistant", "user", "assistant"), ("user", "assistant", "user", "assistant"))


@dataclass(frozen=True)
class _Joint:
    text: str
    next_role: str
    nearly: re.Pattern[str]
    """It matches the joint with any white space and in any letter case."""


@dataclass(frozen=True)
class _Layout:
    joints: tuple[_Joint, ...]
    markers: re.Pattern[str]
    """The added tokens that the joints hold."""
    opening: str
    """What the template writes before a first question."""


class _Mismatch(NamedTuple):
    start: int
    explanation: str
    is_certain: bool = True


def differs_from_template(tokenizer: LoadedTokenizer, encoded: Encoded) -> Finding | None:
    if not tokenizer.chat_template or encoded.chat or encoded.expected:
        return None
    found = []
    for number, start, ids in islice(_stretches(tokenizer, encoded), _MAX_STRETCHES_READ):
        if not (layout := tokenizer.derived(_read_layout)):
            return None
        text = tokenizer.run_decoder(list(filter(tokenizer.has_id, ids)) if max(ids) >= tokenizer.size else ids)
        if mismatch := next(_mismatches(layout, text, may_be_packed=encoded.kind == "ids"), None):
            found.append((number, mismatch, start + _marker_position(tokenizer, layout, ids, text, mismatch.start)))
    if not found:
        return None
    found = [one for one in found if one[1].is_certain] or found
    number, mismatch, position = found[0]
    segment = encoded.segments[number] if encoded.kind != "ids" else None
    if segment:
        subject = encoded.text_name(segment.sample, segment.sequence_id)
    else:
        subject = rows_named(encoded, [one[0] for one in found])
    return Finding(
        "differs-from-template",
        f"The conversation in {subject} is not written as this checkpoint's template writes it.",
        f"At token {position:,}, {mismatch.explanation} The model was trained on the template's form. "
        "Build the text with apply_chat_template.",
        token_places([(segment, position)] if segment else []),
        cells=() if segment else (Cell(number, position),),
        severity="warning" if mismatch.is_certain else "note",
    )


def _stretches(tokenizer: LoadedTokenizer, encoded: Encoded) -> Iterator[tuple[int, int, list[int]]]:
    """Yield the number, start and IDs of each text or example that has two different added tokens, as chats do."""
    added = tokenizer.added_tokens.keys()
    for number, segment in enumerate(encoded.segments):
        if len(added & segment.inventory.ids) > 1:
            yield number, 0, list(segment.input_ids[:_MAX_TOKENS_READ])
    for number, row in enumerate(() if encoded.kind != "ids" else encoded.rows):
        for example in row.extents:
            ids = list(row.input_ids[example.start : example.stop][:_MAX_TOKENS_READ])
            if len(added & set(ids)) > 1:
                yield number, example.start, ids


def _mismatches(layout: _Layout, text: str, *, may_be_packed: bool) -> Iterator[_Mismatch]:
    yield from sorted(
        one for joint in layout.joints for one in islice(_near_misses(layout, joint, text, may_be_packed), 1)
    )
    yield from _unclosed_questions(layout, text)
    yield from _missing_opening(layout, text)


def _near_misses(layout: _Layout, joint: _Joint, text: str, may_be_packed: bool) -> Iterator[_Mismatch]:
    """Yield the places that differ from a joint only in white space or letter case."""
    exact = [one.text.lstrip() for one in layout.joints if one.nearly == joint.nearly]
    for match in joint.nearly.finditer(text):
        start, rest = match.start(), text[match.end() : match.end() + 80]
        written = match[0] + rest[: len(rest) - len(rest.lstrip())]
        is_cut = not rest.strip() or layout.markers.match(rest.lstrip())
        if any(text.startswith(one, start) or (is_cut and one.startswith(written)) for one in exact):
            continue
        # Packing puts one conversation's first question directly after another's end.
        if may_be_packed and joint.next_role == "user" and _joins_two_conversations(layout, text, start, exact):
            continue
        yield _Mismatch(
            start, f"it has {quoted(written, 90)} where the template writes {quoted(joint.text.lstrip(), 90)}."
        )


def _joins_two_conversations(layout: _Layout, text: str, start: int, exact: Sequence[str]) -> bool:
    closer = layout.markers.match(text, start)
    return bool(closer) and any(text.startswith(_header(layout, one), closer.end()) for one in exact if closer)


def _unclosed_questions(layout: _Layout, text: str) -> Iterator[_Mismatch]:
    """Yield each reply's header that follows a question directly, where the template first closes the question."""
    for joint in layout.joints:
        header = _header(layout, joint.text)
        if (
            joint.next_role != "assistant"
            or not layout.markers.match(header)
            or not (asking := _question_header(layout))
        ):
            continue
        for match in re.finditer(re.escape(header), text):
            question = text.rfind(asking, 0, match.start())
            if question >= 0 and not layout.markers.search(text, question + len(asking), match.start()):
                closer = joint.text.removesuffix(header)
                yield _Mismatch(
                    match.start(), f"the question is not closed: the template writes {quoted(closer)} first."
                )


def _missing_opening(layout: _Layout, text: str) -> Iterator[_Mismatch]:
    """Yield a mismatch if the text starts with a question, where the template would first write a system prompt."""
    asking = _question_header(layout)
    before = layout.opening.removesuffix(asking)
    own = layout.markers.sub(" ", before).split()
    if asking and before != layout.opening and len(own) > 3 and text.startswith(asking):
        explanation = f"it starts with a question, and the template would first write {quoted(before, 90)}."
        yield _Mismatch(0, explanation, is_certain=False)


def _header(layout: _Layout, joint: str) -> str:
    """Return a joint without the token that closes the message before it."""
    closer = layout.markers.match(joint.lstrip())
    return joint.lstrip()[closer.end() :].lstrip() if closer else ""


def _question_header(layout: _Layout) -> str:
    return next((_header(layout, joint.text) for joint in reversed(layout.joints) if joint.next_role == "user"), "")


def _marker_position(tokenizer: LoadedTokenizer, layout: _Layout, ids: list[int], text: str, start: int) -> int:
    """Return the position among the IDs of the first added token from character `start` on."""
    marker = layout.markers.search(text, start)
    token_id = tokenizer.token_to_id(marker[0]) if marker else None
    if marker is None or token_id is None:
        return 0
    return next(islice(positions_of(ids, token_id), text.count(marker[0], 0, marker.start()), None), 0)


def _read_layout(tokenizer: LoadedTokenizer) -> _Layout | None:
    """Read the joints off a few probes. They come from decoded IDs, so white space that is swallowed is left out."""
    added = any_of(tuple(token.content for token in tokenizer.added_tokens.values() if token.content.strip()))
    joints: dict[str, _Joint] = {}
    opening = ""
    for roles in _PROBES:
        with suppress(TokenloupeError):
            probe = ChatInput([{"role": role, "content": f"Zq{role}Zq"} for role in roles])
            parts = _STAND_IN.split(tokenizer.run_decoder(encode_input(tokenizer, probe, Settings()).rows[0].input_ids))
            opening = parts[0] if roles[0] == "user" else opening
            for between, role in list(pairwise(parts))[2::2]:
                text = re.split("</?think>", between)[0]  # Only some replies get an empty block of reasoning.
                if added.search(text):
                    joints.setdefault(text, _Joint(text, role, _nearly(added, text)))
    return _Layout(tuple(joints.values()), added, opening) if joints else None


def _nearly(added: re.Pattern[str], joint: str) -> re.Pattern[str]:
    parts = re.findall(rf"{added.pattern}|\w+|\S", joint)
    return re.compile(r"\s{0,8}".join(map(re.escape, parts)) + (r"\b" if parts[-1].isalnum() else ""), re.IGNORECASE)


RULES = {"differs-from-template": Rule("warning", "Not the template's form", on_any=differs_from_template)}
