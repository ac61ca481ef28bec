"""Which text became the unknown token, and why."""

from __future__ import annotations

from itertools import islice
from typing import TYPE_CHECKING

from tokenloupe.encoding.result import Encoded
from tokenloupe.explaining.findings.finding import Finding, Place
from tokenloupe.explaining.findings.places import place, some, source_of, token_places, tokens_among, where
from tokenloupe.explaining.splitting import trace_word
from tokenloupe.explaining.stages import plain_ids, pre_tokenize
from tokenloupe.wording import character_name, listing, quoted

if TYPE_CHECKING:
    from tokenloupe.tokenizer import Tokenizer

_MOST_EXPLAINED = 4
_MOST_TRIED = 200


def unknown_token(tokenizer: Tokenizer, encoded: Encoded) -> Finding | None:
    found = list(tokens_among(encoded, [tokenizer.unknown_id]))
    if not found:
        return None
    segment, index = found[0]
    unknown = segment.tokens[index]
    places = token_places(found) if tokenizer.has_backend else _search(tokenizer, encoded)
    sources = list(dict.fromkeys(source_of(encoded, at).strip() or source_of(encoded, at) for at in places))
    causes = {source: _cause(tokenizer, source, unknown) for source in sources[:_MOST_EXPLAINED]}
    reasons = list(dict.fromkeys(filter(None, causes.values())))
    if unexplained := "".join(source for source, cause in causes.items() if cause is None):
        characters = islice(dict.fromkeys(unexplained), _MOST_TRIED)
        missing = [character_name(one) for one in characters if _is_unknown(tokenizer, one)]
        reasons.append(f"The vocabulary has no piece for {listing(missing, _MOST_EXPLAINED) or 'it'}.")
    named = listing([quoted(source) for source in sources], _MOST_EXPLAINED) or "Some text"
    times = f" ({len(found):,} tokens)" if len(found) > len(sources) else ""
    return Finding(
        "unknown-token",
        f"{named} became {unknown}{times}.",
        f"{' '.join(reasons)} Rewrite it, {where(encoded, places)}, or use a tokenizer that covers it.",
        places,
    )


def _is_unknown(tokenizer: Tokenizer, text: str) -> bool:
    return tokenizer.unknown_id in plain_ids(tokenizer, text)


def _cause(tokenizer: Tokenizer, source: str, unknown: str) -> str | None:
    """None when it is simply that some characters have no piece."""
    if source == unknown:
        return f"The text itself says {unknown}."
    if source != source.lower() and len(source) <= _MOST_TRIED and not _is_unknown(tokenizer, source.lower()):
        return f"The cause is letter case: in lower case, {quoted(source.lower())} is known."
    if tokenizer.algorithm in ("WordPiece", "WordLevel"):
        for chunk in pre_tokenize(tokenizer, source):
            steps = () if chunk.is_added_token else trace_word(tokenizer, chunk.text).steps
            if steps and steps[-1].outcome == "unknown":
                return steps[-1].note
    return None


def _search(tokenizer: Tokenizer, encoded: Encoded) -> tuple[Place, ...]:
    """Without offsets, try the words one by one."""
    words = ((segment, word) for segment in encoded.segments for word in dict.fromkeys(segment.text.split()))
    return some(
        place(segment, segment.text.index(word), segment.text.index(word) + len(word))
        for segment, word in islice(words, _MOST_TRIED)
        if _is_unknown(tokenizer, word)
    )
