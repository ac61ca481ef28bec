"""Special tokens that came from the text."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from tokenloupe.core.errors import Edit, Fix
from tokenloupe.core.rows import Segment, Span
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import listing, quoted
from tokenloupe.encoding.chat.encoder import given_template
from tokenloupe.encoding.chat.messages import texts_of
from tokenloupe.encoding.plan import WINDOWS_OFF
from tokenloupe.encoding.result import Encoded
from tokenloupe.encoding.texts import plain_ids
from tokenloupe.findings.finding import Finding, Place
from tokenloupe.findings.on_rows.faults import cases_of
from tokenloupe.findings.places import place, row_token_place, some, tokens_among, where

# These are there to be typed: T5's sentinels, the gaps of infilling, and the tags around reasoning.
_MEANT_TO_BE_TYPED = re.compile(r"<extra_id_\d+>|<\|?fim_\w+\|?>|</?think>")
_MAX_TRIED = 20


class Typed(NamedTuple):
    token_id: int
    segment: Segment
    span: Span


def typed_special_token(tokenizer: LoadedTokenizer, encoded: Encoded) -> Finding | None:
    found = [typed for segment in encoded.texts for typed in _unexpected(tokenizer, encoded, segment)]
    if found:  # One that is doubled, or is part of a reply, has a finding of its own.
        in_replies = (place(typed.segment, *typed.span) for _, typed in reply_tokens(tokenizer, encoded))
        reported = {*_doubled_places(encoded), *in_replies}
        found = [typed for typed in found if place(typed.segment, *typed.span) not in reported]
    if not found:
        return None
    names = list(dict.fromkeys(tokenizer.id_to_token(typed.token_id) for typed in found))
    places = some(place(typed.segment, *typed.span) for typed in found)
    # T5's model, for one, has </s> among its own pieces and finds it again.
    can_split = not encoded.settings.split_special_tokens and all(
        tokenizer.token_to_id(name) not in plain_ids(tokenizer, name, split_special=True) for name in names[:_MAX_TRIED]
    )
    setting = "sanitize_control_tokens" if encoded.chat else "split_special_tokens"
    if can_split and encoded.kind != "completion":  # Splitting would take a completion's EOS apart too.
        advice = f"If the text comes from users, set {setting}=True to read it as plain characters."
        fix = Fix("Sanitize control tokens" if encoded.chat else "Split special tokens", {setting: True})
        if encoded.chat and encoded.settings.return_overflowing_tokens:
            fix = Fix(f"{fix.label} and turn windows off", {**fix.changes, **WINDOWS_OFF.changes})
    else:
        cause = "" if can_split else f"It is in the model's own vocabulary, so {setting} cannot stop this. "
        advice = f"{cause}Remove it from the text, unless it is meant."
        written = dict.fromkeys(typed.segment.text[slice(*typed.span)].strip() for typed in found)
        fix = Fix(f"Remove {listing(names, 2)}", {}, tuple(Edit("replace", one) for one in written if one))
    read_as = "were read as special tokens" if names[1:] else "was read as a special token"
    return Finding(
        "typed-special-token",
        f"{listing([quoted(name) for name in names])} in the text {read_as}.",
        f"The model takes that for structure, not words, {where(encoded, places)}. {advice}",
        places,
        (fix,),
        severity="note" if not encoded.chat and all(_is_at_its_edge(tokenizer, one) for one in found) else "warning",
    )


def reply_tokens(tokenizer: LoadedTokenizer, encoded: Encoded) -> list[tuple[Span, Typed]]:
    """The special tokens that are a reply's content, such as a class name, each with the span of its reply.

    Tokens that have a role, or that the template writes, are structure and do not count.
    """
    replies = [
        (one.start, one.end)
        for one in encoded.regions
        if one.role == "assistant" or one.box in ("completion", "rejected")
    ]
    if not replies:
        return []
    segment = encoded.segments[0]
    structure = {*tokenizer.end_ids, *map(tokenizer.special_id, ("bos", "cls", "sep", "pad", "unk"))}
    template = f"{tokenizer.chat_template} {given_template(encoded.input)}"
    for token_id in tokenizer.special_ids & segment.inventory.ids:
        if tokenizer.id_to_token(token_id) in template:
            structure.add(token_id)
    if tokenizer.special_ids & segment.inventory.ids <= structure:
        return []
    starts, found = [start for start, _ in replies], []
    for typed in _unexpected(tokenizer, encoded, segment):
        reply = replies[max(bisect_left(starts, typed.span[1]) - 1, 0)]
        if typed.token_id not in structure and reply[0] < typed.span[1] <= reply[1]:
            found.append((reply, typed))
    return found


def _doubled_places(encoded: Encoded) -> Iterator[Place | None]:
    for case in cases_of(encoded):
        if case.fault.code == "doubled-special-token":
            yield from (row_token_place(encoded, case.row, position) for position in case.fault.positions)


def _unexpected(tokenizer: LoadedTokenizer, encoded: Encoded, segment: Segment) -> list[Typed]:
    """The special tokens of a text, less those that correct use puts there."""
    typed = list(_typed_tokens(tokenizer, segment))
    if encoded.chat:
        typed = [one for one in typed if _is_in_a_message(encoded, one)]
    elif _is_rendered_chat(tokenizer, typed):
        return []
    elif encoded.kind == "completion" and typed and typed[-1].token_id in tokenizer.end_ids:
        typed = typed if segment.text[typed[-1].span[1] :].strip() else typed[:-1]
    mask = tokenizer.special_id("mask")
    return [
        one
        for one in typed
        if one.token_id != mask and not _MEANT_TO_BE_TYPED.fullmatch(tokenizer.id_to_token(one.token_id))
    ]


def _typed_tokens(tokenizer: LoadedTokenizer, segment: Segment) -> Iterator[Typed]:
    """A special ID can also stand for other text: an unknown word, or in Wav2Vec2 a space."""
    present = tokenizer.special_ids & segment.inventory.ids
    if segment.spans is None:
        for token_id in sorted(present):
            written = re.finditer(re.escape(tokenizer.id_to_token(token_id)), segment.text)
            yield from (Typed(token_id, segment, match.span()) for match in written)
        return
    unknown = tokenizer.unknown_id
    if unknown in present and tokenizer.id_to_token(unknown) not in segment.text:
        present -= {unknown}
    for _, index in tokens_among([segment], present):
        token_id, (start, end) = segment.input_ids[index], segment.spans[index]
        if token_id != unknown or segment.tokens[index] in segment.text[start:end]:
            yield Typed(token_id, segment, (start, end))


def _is_in_a_message(encoded: Encoded, typed: Typed) -> bool:
    assert encoded.chat is not None
    token, (_, end) = encoded.tokenizer.id_to_token(typed.token_id), typed.span
    if (found := encoded.box_span(0, *typed.span)) is not None:
        return token in "".join(texts_of(encoded.chat.conversation.messages[found.index]))[found.start : found.end]
    following = bisect_left(encoded.rewritten_regions, end, key=lambda region: region.end)
    return any(
        region.start < end and token in "".join(texts_of(encoded.chat.conversation.messages[region.message]))
        for region in encoded.rewritten_regions[following : following + 1]
    )


def _is_rendered_chat(tokenizer: LoadedTokenizer, typed: list[Typed]) -> bool:
    """A text that opens with a control token and has others too was laid out by a template."""
    can_chat = tokenizer.chat_template or tokenizer.special_id("cls") is None
    if not can_chat or len({one.token_id for one in typed}) < 2:
        return False
    return not typed[0].segment.text[: typed[0].span[0]].strip() and typed[0].token_id != tokenizer.special_id("pad")


def _is_at_its_edge(tokenizer: LoadedTokenizer, typed: Typed) -> bool:
    """A BOS at the start, or an EOS at the end."""
    text, (start, end) = typed.segment.text, typed.span
    if typed.token_id in (tokenizer.special_id("bos"), tokenizer.special_id("cls")) and not text[:start].strip():
        return True
    return typed.token_id in (*tokenizer.end_ids, tokenizer.special_id("sep")) and not text[end:].strip()
