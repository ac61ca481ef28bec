"""Encode a pair of texts, explain how it is laid out, and find an answer's tokens for question answering."""

from dataclasses import dataclass, replace

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.inputs import PairInput
from tokenloupe.core.rows import Role, Row, Span
from tokenloupe.core.settings import Settings
from tokenloupe.core.templates import read_template
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import count, listing, quoted
from tokenloupe.encoding.result import Encoded
from tokenloupe.encoding.texts import encode_plain


@dataclass(frozen=True)
class AnswerSpan:
    row: int
    start_token: int | None
    end_token: int | None
    """The position of the answer's last token, not the one after it. Question-answering models expect that."""
    covered: str
    """The source text of those tokens."""
    note: str
    """A sentence that says why there is no span, or why it does not match the answer exactly."""


def encode_pair(tokenizer: LoadedTokenizer, given: PairInput, settings: Settings, previous: Encoded | None) -> Encoded:
    encoded = encode_plain(tokenizer, given, settings, previous, given.text_pair)
    if given.answer.strip():
        encoded = with_answer(encoded, given.answer, given.occurrence)
    if len(encoded.call_texts.samples[0]) == 2 and settings.add_special_tokens:
        encoded = replace(encoded, remarks=(*encoded.remarks, *tokenizer.derived(pair_layout)))
    return encoded


def pair_layout(tokenizer: LoadedTokenizer) -> tuple[str, ...]:
    """Explain this tokenizer's layout of a pair, if it is not like BERT's, which has one separator and segment IDs."""
    template = read_template(tokenizer, pair=True)
    places = [index for index, token_id in enumerate(template.ids) if token_id is None]
    if len(places) != 2:
        return ()
    between, has_segments = template.tokens[places[0] + 1 : places[1]], len(set(template.type_ids or ())) > 1
    if not between:
        told_by = "only token_type_ids tell" if has_segments else "nothing tells"
        return (f"This tokenizer puts nothing between a pair's texts, so {told_by} the model where the second starts.",)
    if len(between) == 1 and (has_segments or tokenizer.facts.segment_types > 1):
        return ()
    remark = f"A pair is laid out as {template}, as it was in the model's training."
    if len(between) == 2 and between[0] == between[1]:
        remark += f" The first {between[0]} closes A, and the second opens B."
    if not has_segments and tokenizer.facts.segment_types < 2:
        remark += f" There are no segment IDs: only {''.join(between)} tells the two texts apart."
    return (remark,)


def with_answer(encoded: Encoded, answer: str, occurrence: int) -> Encoded:
    """Give the answer's tokens the role "answer", and say which positions they are or why there are none."""
    places, chosen = answer_places(encoded, answer, occurrence)
    if not places:
        remark = f"{quoted(answer)} is not in the second text. Copy it exactly, letter case included."
        return replace(encoded, remarks=(*encoded.remarks, remark))
    spans = align_answer(encoded, places[chosen])
    rows, found = list(encoded.rows), []
    for span in spans:
        roles: list[Role | None] = [None] * len(rows[span.row])
        if span.start_token is not None and span.end_token is not None:
            roles[span.start_token : span.end_token + 1] = ["answer"] * (span.end_token + 1 - span.start_token)
            window = f" in window {span.row + 1:,}" if len(spans) > 1 else ""
            found.append((f"start position {span.start_token:,}, end position {span.end_token:,}{window}", span.note))
        rows[span.row] = replace(rows[span.row], roles=roles)
    which = f" (place {chosen + 1:,} of {count(len(places), 'place')})" if len(places) > 1 else ""
    if found:
        outcome = f"{listing([positions for positions, _ in found], 3)}. {found[0][1]}".strip()
    else:
        outcome = "no span. " + next((span.note for span in spans if "only" in span.note), spans[0].note)
    remark = f"The answer is characters {places[chosen][0]:,}–{places[chosen][1]:,}{which}: {outcome}"
    return replace(encoded, rows=tuple(rows), remarks=(*encoded.remarks, remark))


def answer_places(encoded: Encoded, answer: str, occurrence: int) -> tuple[list[Span], int]:
    """Return each place where the answer occurs in the second text, and the index of the one that is meant."""
    places = find_answer(encoded.segments[1].text, answer) if len(encoded.segments) > 1 else []
    return places, max(min(occurrence, len(places) - 1), 0)


def find_answer(context: str, answer: str) -> list[Span]:
    """Find every place where the answer occurs in the context."""
    places = []
    start = context.find(answer) if answer else -1
    while start >= 0:
        places.append((start, start + len(answer)))
        start = context.find(answer, start + 1)
    return places


def align_answer(result: Encoded, answer: Span) -> list[AnswerSpan]:
    """Find the answer's first and last token in each window. `answer` is a range of characters in the second text.

    >>> from tokenloupe import load
    >>> result = load("google-bert/bert-base-uncased").inspect("Where?", "In New York.")
    >>> [span] = align_answer(result, (3, 11))
    >>> span.start_token, span.end_token, span.covered
    (5, 6, 'New York')
    """
    result.require_offsets("to find an answer with")
    if len(result.call_texts.samples[0]) < 2:
        raise TokenloupeError(
            "There is no second text.", "Put the question in the first and the context in the second."
        )
    segment = result.segment(0, 1)
    written = segment.text[slice(*answer)]
    start, end = answer[0] + len(written) - len(written.lstrip()), answer[0] + len(written.rstrip())

    def overlaps(span: Span, token: str) -> bool:
        # A ▁ that is a token by itself has the offsets of the next character, but is not part of the answer.
        return span[0] < end and start < span[1] and token != "▁"

    needed = sum(map(overlaps, segment.spans or (), segment.tokens))
    found = []
    for index, row in enumerate(result.rows):
        if row.sample:
            break
        columns = zip(row.sequence_ids or (), row.offset_mapping or (), row.word_ids or (), strict=True)
        spans = {at: segment.locate(span, word) for at, (owner, span, word) in enumerate(columns) if owner == 1}
        hits = [at for at, span in spans.items() if overlaps(span, row.tokens[at])]
        if not needed or len(hits) < needed:
            found.append(AnswerSpan(index, None, None, "", _absence(row, len(hits), needed)))
            continue
        first, last = spans[hits[0]][0], spans[hits[-1]][1]
        covered, note = segment.text[first:last], ""
        if first > start or last < end:
            note = f"The tokenizer drops characters at the answer's edge, so the span reads {quoted(covered)}."
        elif covered.strip() != written.strip():
            note = f"The answer starts or ends inside a token, so the span reads {quoted(covered)}."
        found.append(AnswerSpan(index, hits[0], hits[-1], covered, note))
    return found


def _absence(row: Row, present: int, needed: int) -> str:
    if not needed:
        return "The answer has no tokens: it is white space, or characters that the tokenizer drops."
    if row.dropped:
        lost = "part of the answer" if present else "the answer"
        return f"Truncation dropped {lost}. Raise max_length, or keep windows."
    if present:
        return f"This window holds only {present:,} of the answer's {needed:,} tokens. A larger stride would help."
    return "The answer lies outside this window."
