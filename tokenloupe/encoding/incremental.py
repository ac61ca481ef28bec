"""Tokenize only the words that an edit touched, and keep the other tokens.

This works only for tokenizers whose texts can be cut at spaces without changing the tokens (see `core/cutting.py`). A
long new text is also tokenized one part at a time, so that other threads are never blocked for long.

Each part is tokenized together with a few unchanged words beside it. Those words must get the same tokens and offsets
as before, and the part's word IDs are counted on from theirs. If they do not, we give up and tokenize the whole text.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import regex

from tokenloupe.core.affixes import common_affixes
from tokenloupe.core.arrays import Array, SpanColumn, WordColumn, span_array, word_array
from tokenloupe.core.cutting import is_cut
from tokenloupe.core.rows import Inventory, Segment, Span
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.encoding.backends import run_backend, shared_backend

MAX_PART_CHARACTERS = 8_000
"""About how many characters are tokenized in one step."""
_CONTEXT = 12
_CHECKED_AT_ONCE = 500
_FORWARD, _BACKWARD = regex.compile(r"(?<=\S) "), regex.compile(r"(?r)(?<=\S) ")


@dataclass(frozen=True)
class _Token:
    token_id: int
    span: Span
    word_id: int


@dataclass(frozen=True)
class _Tokens:
    ids: list[int]
    spans: Array
    word_ids: Array

    def before(self, cut: int) -> int:
        """Count the tokens that lie before a cut."""
        return bisect_right(self.spans[:, 1], cut)

    def token(self, index: int) -> _Token:
        start, end = self.spans[index].tolist()
        return _Token(self.ids[index], (start, end), int(self.word_ids[index]))


class _MismatchError(Exception):
    """The unchanged words beside a part did not get the same tokens as before."""


def tokenize_changes(
    tokenizer: LoadedTokenizer, text: str, sequence_id: int, split_special: bool | None, old: Segment | None
) -> Segment | None:
    """Tokenize `text`, reusing the tokens of `old`, the text before an edit. Return None if that cannot be done safely.

    >>> from tokenloupe import load
    >>> bert = load("google-bert/bert-base-uncased")
    >>> old = tokenize_changes(bert, "the cat sat", sequence_id=0, split_special=None, old=None)
    >>> new = tokenize_changes(bert, "the cat sat glamping", sequence_id=0, split_special=None, old=old)
    >>> new.tokens
    ['the', 'cat', 'sat', 'g', '##lam', '##ping']
    """
    if old and old.text == text:
        return old
    old = old or Segment(0, sequence_id, "", [], [], [], [], Inventory())
    try:
        return _splice(tokenizer, text, split_special, old)
    except _MismatchError:
        return None


def first_failing(segment: Segment, check: str, passes: Callable[[int, int], bool]) -> Span | None:
    """Run a slow check on a text, part by part, and return the first part that fails, or None.

    The segment remembers which parts have passed, under the name `check`. They are skipped until they are edited.
    """
    pending = list(segment.unchecked.get(check, [(0, len(segment.text))]))
    while pending:
        start, end = pending[0]
        stop = min(cut_after(segment.text, start + _CHECKED_AT_ONCE), end)
        if not passes(start, stop):
            segment.unchecked[check] = pending
            return start, stop
        pending[:1] = [(stop, end)] if stop < end else []
    segment.unchecked[check] = []
    return None


def cut_after(text: str, index: int) -> int:
    """Find the first place at or after an index where the text may be cut, or else the text's end.

    >>> cut_after("the cat sat", 5)
    7
    """
    return next((at.start() for at in _FORWARD.finditer(text, index) if is_cut(text, at.start())), len(text))


def cut_before(text: str, index: int) -> int:
    """Find the last place before an index where the text may be cut, or else the text's start.

    >>> cut_before("the cat sat", 5)
    3
    """
    return next((at.start() for at in _BACKWARD.finditer(text, 0, max(index, 0)) if is_cut(text, at.start())), 0)


def _splice(tokenizer: LoadedTokenizer, text: str, split_special: bool | None, old: Segment) -> Segment:
    """Tokenize the changed part of a text, and put its tokens between the old ones that come before and after it."""
    prefix, suffix = common_affixes(old.text, text)
    growth = len(text) - len(old.text)
    # A cut depends on the characters on both sides of it. These two lie in unchanged text, so the old text has them
    # too.
    start, unchanged = cut_before(text, prefix), cut_after(text, len(text) - suffix + 1)
    end = cut_after(text, unchanged + _CONTEXT)
    known = _Tokens(list(old.input_ids), span_array(old.offset_mapping or ()), word_array(old.word_ids or ()))
    first = known.before(start) if start else 0
    last = known.before(end - growth) if end < len(text) else len(known.ids)

    anchor = known.token(first - 1) if first else None
    ids: list[int] = []
    tokens: list[str] = []
    spans, word_ids, inventory = [known.spans[:first]], [known.word_ids[:first]], old.inventory
    for begin, stop in _parts(text, start, end):
        fresh = _tokenize(tokenizer, text, (begin, stop), split_special, anchor)
        anchor = fresh.token(-1) if fresh.ids else None
        ids += fresh.ids
        tokens += map(tokenizer.id_to_token, fresh.ids)
        spans.append(fresh.spans)
        word_ids.append(fresh.word_ids)
        inventory = inventory.adding(fresh.ids, text[begin:stop])
    if end < len(text):
        before = known.token(last - 1) if last else None
        if not anchor or not before or anchor.span[0] <= unchanged:
            raise _MismatchError
        if (anchor.token_id, anchor.span) != (before.token_id, (before.span[0] + growth, before.span[1] + growth)):
            raise _MismatchError
        spans.append(known.spans[last:] + growth)
        word_ids.append(known.word_ids[last:] + (anchor.word_id - before.word_id))

    all_ids, all_tokens = known.ids, list(old.tokens)
    all_ids[first:last], all_tokens[first:last] = ids, tokens
    unchecked = {check: _moved(pending, start, end, growth) for check, pending in list(old.unchecked.items())}
    offsets, words = SpanColumn(np.concatenate(spans)), WordColumn(np.concatenate(word_ids))
    word_count = old.word_count - len(old.text[start : end - growth].split()) + len(text[start:end].split())
    return Segment(0, old.sequence_id, text, all_ids, all_tokens, offsets, words, inventory, unchecked, word_count)


def _parts(text: str, start: int, end: int) -> Iterator[Span]:
    while start < end:
        stop = min(cut_after(text, start + MAX_PART_CHARACTERS), end)
        yield start, stop
        start = stop


def _tokenize(
    tokenizer: LoadedTokenizer, text: str, part: Span, split_special: bool | None, anchor: _Token | None
) -> _Tokens:
    """Tokenize one part of a text. `anchor` is the token before the part, and word IDs are counted on from its own."""
    start, end = part
    origin = cut_before(text, start - _CONTEXT)
    [encoding] = run_backend(tokenizer, shared_backend(tokenizer, split_special), [text[origin:end]])
    found = _Tokens(encoding.ids, span_array(encoding.offsets) + origin, np.array(encoding.word_ids, np.int32))
    if start == 0:
        return found
    skipped = found.before(start)
    again = found.token(skipped - 1) if skipped else None
    if not anchor or not again or (again.token_id, again.span) != (anchor.token_id, anchor.span):
        raise _MismatchError
    return _Tokens(
        found.ids[skipped:], found.spans[skipped:], found.word_ids[skipped:] + (anchor.word_id - again.word_id)
    )


def _moved(pending: list[Span], start: int, end: int, growth: int) -> list[Span]:
    """Update the parts that still need a check after an edit: add the edited part, and shift those that follow it."""
    old_end = end - growth
    before = [(begin, min(stop, start)) for begin, stop in pending if begin < start]
    after = [(max(begin, old_end) + growth, stop + growth) for begin, stop in pending if stop > old_end]
    return [*before, (start, end), *after]
