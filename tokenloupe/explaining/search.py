"""Find a stop string or a response marker: its IDs alone, and at each place in the input.

Code that looks for such a string among IDs misses every place where the two differ.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import islice
from typing import Any

from tokenizers.decoders import DecodeStream

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.framing import FRAMING_TOKEN
from tokenloupe.core.inputs import check_text
from tokenloupe.core.rows import TARGET, Row, Segment, Span
from tokenloupe.core.wording import count, quoted
from tokenloupe.encoding.labels import tokens_overlapping
from tokenloupe.encoding.result import Encoded
from tokenloupe.encoding.texts import check_string, plain_ids
from tokenloupe.explaining.word_forms import WordAnswer, ask_about_word

MAX_MATCHES = 50
_MAX_CONTEXT = 20_000


@dataclass(frozen=True)
class Match:
    """One place. For given IDs, the characters are those of the row's decoded text."""

    sample: int
    sequence_id: int
    start: int
    end: int
    input_ids: list[int]
    tokens: list[str]
    is_same: bool
    """Whether these are the string's IDs alone."""
    row: int | None
    position: int | None
    """Of the first token. None if no row holds all of them."""
    note: str


@dataclass(frozen=True)
class Search:
    string: str
    input_ids: list[int]
    tokens: list[str]
    total: int
    matches: list[Match]
    """The first MAX_MATCHES."""
    word: WordAnswer | None
    """Whether the string is one token, if it is a word."""

    @property
    def summary(self) -> str:
        if not self.matches:
            return "It does not occur in the input. The search is exact, letter case and spaces included."
        if self.total == 1:
            is_same = self.matches[0].is_same
            return "It occurs once, with " + ("the same IDs." if is_same else "other IDs, so a search by ID misses it.")
        places = count(self.total, "place")
        among = "" if self.total == len(self.matches) else f" of the first {len(self.matches):,}"
        if differing := sum(not match.is_same for match in self.matches):
            return f"It has other IDs at {differing:,}{among} of its {places}, so a search by ID misses it there."
        return f"It has the same IDs at each{among} of its {places}."

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def find_string(encoded: Encoded, string: str) -> Search:
    check_string(string, "the string to find")
    check_text(string, "the string to find")
    if not string:
        raise TokenloupeError("The string to find is empty.", "Give a stop string or a response marker.")
    encoded.require_offsets("to find a string with")
    if encoded.is_estimate and FRAMING_TOKEN in string:
        raise TokenloupeError(
            f"{FRAMING_TOKEN} stands for tokens with no published ID.", "Search for a message's text."
        )
    tokenizer = encoded.tokenizer
    alone = plain_ids(tokenizer, string, encoded.settings.split_special_tokens)
    segments = [_decoded(encoded, row) for row in encoded.rows] if encoded.kind == "ids" else encoded.texts
    searched = [(segment, _searched_text(encoded, segment)) for segment in segments]
    matches = (_match(encoded, one, span, alone) for one, text in searched for span in _places(text, string))
    total = sum(text.count(string) for _, text in searched)
    word = ask_about_word(tokenizer, string, segments[0].text[:_MAX_CONTEXT])
    tokens = list(map(tokenizer.id_to_token, alone))
    return Search(string, alone, tokens, total, list(islice(matches, MAX_MATCHES)), word)


def _searched_text(encoded: Encoded, segment: Segment) -> str:
    """The name of a framing token is not the user's text, so it is covered with a character that no string may hold."""
    return segment.text.replace(FRAMING_TOKEN, "\ud800" * len(FRAMING_TOKEN)) if encoded.is_estimate else segment.text


def _places(text: str, string: str) -> Iterator[Span]:
    end = 0
    while (start := text.find(string, end)) >= 0:
        end = start + len(string)
        yield start, end


def _match(encoded: Encoded, segment: Segment, span: Span, alone: list[int]) -> Match:
    own = tokens_overlapping(segment.spans or (), span)
    ids, tokens = list(segment.input_ids[own]), list(segment.tokens[own])
    row, position = _position(encoded, segment, own)
    notes = [] if ids == alone else [_difference(encoded, segment, span, own)]
    if ids and row is None and segment.sequence_id != TARGET:
        notes.append("Truncation cuts it.")
    return Match(segment.sample, segment.sequence_id, *span, ids, tokens, ids == alone, row, position, " ".join(notes))


def _difference(encoded: Encoded, segment: Segment, span: Span, own: slice) -> str:
    spans, ids = (segment.spans or ())[own], segment.input_ids[own]
    if not spans:
        return "No token holds it."
    before, after = segment.text[spans[0][0] : span[0]], segment.text[span[1] : spans[-1][1]]
    if len(ids) == 1 and (before.strip() or after):
        return f"It is inside {ids[0]}, {quoted(encoded.tokenizer.decode(ids))}."
    if not before and segment.text[: span[0]].endswith(" ") and encoded.tokenizer.decode(ids[:1]).startswith(" "):
        before = " "  # Some tokenizers leave a token's space out of its offsets.
    joins = [f"its first token, {ids[0]}, takes in {_named(before)} before it"] if before else []
    joins += [f"its last token, {ids[-1]}, takes in {_named(after)} after it"] if after else []
    return f"Here {', and '.join(joins)}." if joins else "Its neighbours change how it is split."


def _named(characters: str) -> str:
    return "the space" if characters == " " else quoted(characters)


def _position(encoded: Encoded, segment: Segment, own: slice) -> tuple[int | None, int | None]:
    """The first row that holds all these tokens of a segment, and where they start in it."""
    if encoded.kind == "ids":
        return segment.sample, own.start
    for number, row in enumerate(encoded.rows):
        if row.sample == segment.sample and (positions := _text_positions(row, segment.sequence_id)):
            first = _first_token(segment, row, positions.start)
            if first <= own.start < own.stop <= first + len(positions):
                return number, positions.start + own.start - first
    return None, None


def _text_positions(row: Row, sequence_id: int) -> range:
    """Where a text's tokens stand. With no post-processor, the library gives padding a sequence ID too."""
    owners = list(row.sequence_ids or ())
    if sequence_id not in owners:
        return range(0)
    start, stop = owners.index(sequence_id), len(owners) - owners[::-1].index(sequence_id)
    mask = row.attention_mask[start:stop]
    return range(start + mask.index(1), start + mask.index(1) + mask.count(1)) if 1 in mask else range(0)


def _first_token(segment: Segment, row: Row, position: int) -> int:
    """Which of a segment's tokens stands at a position."""
    spans: Sequence[Span] = segment.spans or ()
    _, end = segment.locate((row.offset_mapping or ())[position], (row.word_ids or ())[position])
    index = bisect_left(spans, end, key=lambda span: span[1])
    # The bytes of one character share their offsets.
    return next((at for at in range(index, len(spans))[:8] if segment.input_ids[at] == row.input_ids[position]), index)


def _decoded(encoded: Encoded, row: Row) -> Segment:
    """Given IDs have no text, so decode one, noting what each ID adds to it."""
    stream, backend = DecodeStream(skip_special_tokens=False), encoded.tokenizer.backend
    parts: list[str] = []
    spans: list[Span] = []
    length = 0
    for count_so_far, token_id in enumerate(row.input_ids, start=1):
        if added := stream.step(backend, token_id):  # It waits for the rest of a character.
            parts.append(added)
            spans += [(length, length + len(added))] * (count_so_far - len(spans))
            length += len(added)
    spans += [(length, length)] * (len(row) - len(spans))
    return Segment(row.sample, 0, "".join(parts), row.input_ids, row.tokens, spans, None)
