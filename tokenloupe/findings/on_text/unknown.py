"""Which text became the unknown token, and why."""

import re
from itertools import islice

from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import character_name, listing, quoted
from tokenloupe.encoding.result import Encoded
from tokenloupe.encoding.texts import plain_ids
from tokenloupe.explaining.losses import Losses
from tokenloupe.explaining.splitting import trace_word
from tokenloupe.explaining.stages import pre_tokenize
from tokenloupe.findings.finding import Finding, Place
from tokenloupe.findings.places import place, some, source_of, token_places, tokens_among, where

_NO_PIECE = re.compile("The vocabulary has no piece for (.*), so WordPiece gives up on the whole word.")
_MAX_EXPLAINED = 4
_MAX_TRIED = 200


def unknown_token(tokenizer: LoadedTokenizer, encoded: Encoded) -> Finding | None:
    found = list(tokens_among(encoded.texts, [tokenizer.unknown_id]))
    if not found:
        return None
    segment, index = found[0]
    unknown = segment.tokens[index]
    places = token_places(found) if segment.spans else _search(tokenizer, encoded)
    sources = list(dict.fromkeys(source_of(encoded, at).strip() or source_of(encoded, at) for at in places))
    explained = sources[:_MAX_EXPLAINED]
    recased = {source: known for source in explained if source != unknown and (known := _recase(tokenizer, source))}
    causes = {source: _cause(tokenizer, source, unknown) for source in explained if source not in recased}
    reasons = [_letter_case(recased)] if recased else []
    reasons += _once_each(list(dict.fromkeys(filter(None, causes.values()))))
    if unexplained := "".join(source for source, cause in causes.items() if cause is None):
        reasons.append(_missing_pieces(tokenizer, unexplained))
    named = listing([quoted(source) for source in sources], _MAX_EXPLAINED) or "Some text"
    times = f" ({len(found):,} tokens)" if len(found) > len(sources) else ""
    return Finding(
        "unknown-token",
        f"{named} became {unknown}{times}.",
        f"{' '.join(reasons)} Rewrite it, {where(encoded, places)}, or use a tokenizer that covers it.",
        places,
    )


def _once_each(causes: list[str]) -> list[str]:
    """Several words that WordPiece gave up on get one sentence, which names all the characters."""
    missing = [match[1] for cause in causes if (match := _NO_PIECE.fullmatch(cause))]
    others = [cause for cause in causes if not _NO_PIECE.fullmatch(cause)]
    too_long = [cause for cause in others if cause.startswith("The word has")]
    if len(missing) > 1:
        causes = [
            f"The vocabulary has no piece for {listing(missing)}, so WordPiece gives up on each whole word.",
            *others,
        ]
    return [cause for cause in causes if cause not in too_long[1:]]


def _is_unknown(tokenizer: LoadedTokenizer, text: str) -> bool:
    return tokenizer.unknown_id in plain_ids(tokenizer, text)


def _recase(tokenizer: LoadedTokenizer, source: str) -> str | None:
    """The source in the other letter case, if the vocabulary knows it that way."""
    if len(source) > _MAX_TRIED:
        return None
    # A vocabulary without even "a" is all in capitals, as those of speech models are.
    other = source.upper() if _is_unknown(tokenizer, "a") else source.lower()
    return other if other != source and not _is_unknown(tokenizer, other) else None


def _letter_case(recased: dict[str, str]) -> str:
    known = list(dict.fromkeys(recased.values()))
    listed = f"{listing([quoted(text) for text in known])} {'is' if len(known) == 1 else 'are'} known"
    if known[0].isupper():
        return f"The cause is letter case: in upper case, {listed}."
    return f"The cause is letter case: in lower case, {listed}. An uncased model needs do_lower_case=True."


def _missing_pieces(tokenizer: LoadedTokenizer, text: str) -> str:
    """Name the characters that have no piece, after normalizing: T5 makes ½ into three, and lacks only the slash."""
    written = "".join(islice(dict.fromkeys(text), _MAX_TRIED))
    normalized = tokenizer.derived(Losses).normalize(written)
    missing = [one for one in dict.fromkeys(normalized) if _is_unknown(tokenizer, one)]
    names = listing([character_name(one) for one in missing], _MAX_EXPLAINED) or "it"
    origin = "" if set(missing) <= set(written) else ", in the text as the normalizer rewrites it"
    return f"The vocabulary has no piece for {names}{origin}."


def _cause(tokenizer: LoadedTokenizer, source: str, unknown: str) -> str | None:
    """Why a word is unknown. None when it is simply that some characters have no piece."""
    if source == unknown:
        return f"The text itself says {unknown}."
    if tokenizer.algorithm in ("WordPiece", "WordLevel"):
        for chunk in pre_tokenize(tokenizer, source):
            steps = () if chunk.is_added_token else trace_word(tokenizer, chunk.text).steps
            if steps and steps[-1].outcome == "unknown":
                return steps[-1].note
    return None


def _search(tokenizer: LoadedTokenizer, encoded: Encoded) -> tuple[Place, ...]:
    """Without offsets, try the words one by one."""
    words = ((segment, word) for segment in encoded.texts for word in dict.fromkeys(segment.text.split()))
    return some(
        place(segment, segment.text.index(word), segment.text.index(word) + len(word))
        for segment, word in islice(words, _MAX_TRIED)
        if _is_unknown(tokenizer, word)
    )
