"""Which word of a text to trace: the one at a character, which means the same under any tokenizer."""

import re
from bisect import bisect_right
from collections import Counter

from tokenloupe.core.cutting import cutting_is_exact
from tokenloupe.core.pieces import token_bytes
from tokenloupe.core.rows import Segment
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.encoding.incremental import cut_after, cut_before
from tokenloupe.explaining.stages import Chunk, pre_tokenize

_SPACES = "▁Ġ Ċ\n"
_HAS_SEVERAL_WORDS = re.compile(f"[^{_SPACES}][{_SPACES}]+[^{_SPACES}]")
_MAX_CONSIDERED = 2_000
_MAX_TOKENS_EACH_WAY = 40


def word_at(tokenizer: LoadedTokenizer, segment: Segment, character: int, split_special: bool | None) -> Chunk | None:
    """The word that the model gets for a character. At a space, that is the next word; past the end, the last."""
    spans, word_ids = segment.spans, segment.word_ids
    if not spans or not word_ids:
        return None
    index = min(bisect_right(spans, character, key=lambda span: span[1]), len(spans) - 1)
    if not isinstance(segment.source, str):
        start = segment.word_starts[word_ids[index] or 0]
        text = segment.source[word_ids[index] or 0]
    elif tokenizer.derived(cutting_is_exact):
        start = cut_before(segment.text, spans[index][0])
        text = segment.text[start : cut_after(segment.text, spans[index][1] + 1)]
    else:
        start, text = 0, segment.text
    chunks = pre_tokenize(tokenizer, text, split_special)
    chunk = next((one for one in chunks if start + one.span[1] >= spans[index][1]), chunks[-1] if chunks else None)
    if chunk is None or chunk.is_added_token or not _HAS_SEVERAL_WORDS.search(chunk.text):
        return chunk
    return Chunk(_word_among_tokens(tokenizer, segment, index), chunk.span, chunk.word_id, is_added_token=False)


def most_telling_character(segment: Segment) -> int:
    """Where the word with the most pieces starts, among the text's first tokens."""
    spans, word_ids = (segment.spans or ())[:_MAX_CONSIDERED], (segment.word_ids or ())[:_MAX_CONSIDERED]
    starts, pieces = [], Counter[int]()
    for index, (start, _) in enumerate(spans):
        if index == 0 or word_ids[index] != word_ids[index - 1] or _starts_word(segment.tokens[index]):
            starts.append(start)
        pieces[starts[-1]] += 1
    return next((start for start, _ in pieces.most_common(1)), 0)


def _word_among_tokens(tokenizer: LoadedTokenizer, segment: Segment, index: int) -> str:
    """Llama 2 and Gemma give their model the whole text as one word.

    No merge crosses a border between final tokens, so the tokens of one written word can be traced alone.
    """

    def continues(at: int) -> bool:
        """Whether a token belongs to the same word as the one before it."""
        is_added = any(one in tokenizer.added_tokens and one != tokenizer.unknown_id for one in ids[at - 1 : at + 1])
        follows_break = segment.tokens[at - 1] in ("<0x0A>", "\n", "Ċ")
        return not is_added and not follows_break and not _starts_word(segment.tokens[at])

    ids, spans = segment.input_ids, segment.spans or ()
    first, last = index, index + 1
    # The bytes of a character share their offsets, and stay together.
    while first > 0 and continues(first) and (index - first < _MAX_TOKENS_EACH_WAY or spans[first] == spans[first - 1]):
        first -= 1
    while (
        last < len(ids) and continues(last) and (last - index < _MAX_TOKENS_EACH_WAY or spans[last] == spans[last - 1])
    ):
        last += 1
    if tokenizer.is_byte_level:
        return "".join(segment.tokens[first:last])
    written = (
        segment.text[slice(*spans[at])] if ids[at] == tokenizer.unknown_id else segment.tokens[at]
        for at in range(first, last)
    )
    return b"".join(token_bytes(tokenizer, piece) or piece.encode() for piece in written).decode(errors="ignore")


def _starts_word(token: str) -> bool:
    return token[:1] in _SPACES or token == "<0x0A>"
