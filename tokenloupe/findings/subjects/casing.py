"""Lower-casing that does not fit the vocabulary: a cased one with lower-cased text, or an uncased one without."""

import re
from dataclasses import replace

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import quoted
from tokenloupe.encoding import encode
from tokenloupe.encoding.result import Encoded
from tokenloupe.findings.finding import Finding, Rule
from tokenloupe.findings.places import place, some
from tokenloupe.loading.files import SENTENCE_CONFIG, TOKENIZER_CONFIG

_SAMPLED_ENTRIES = 3_000
_WORD = re.compile(r"\w+")


def cased_vocabulary_lowered(tokenizer: LoadedTokenizer) -> Finding | None:
    if not tokenizer.lowers_text:
        return None
    words = _sampled_words(tokenizer)
    capitalised = [word for word in words if word.istitle()]
    if len(capitalised) <= len(words) / 100:
        return None
    word, file = capitalised[0], SENTENCE_CONFIG if tokenizer.facts.embedder_lowers else TOKENIZER_CONFIG
    return Finding(
        "cased-vocabulary-lowered",
        "A cased vocabulary is lower-cased, so its capitals cannot be reached.",
        f"About {len(capitalised) / len(words):.0%} of its words have a capital, yet {quoted(word)} becomes "
        f"{_tokens(tokenizer, word)}. Set do_lower_case to false in {file}, or load it with lower-casing off.",
    )


def capitals_lowered(tokenizer: LoadedTokenizer, encoded: Encoded) -> Finding | None:
    finding = tokenizer.derived(cased_vocabulary_lowered)
    if finding is None:
        return None
    changed = (segment for segment in encoded.segments if segment.text != segment.text.lower())
    words = ((segment, word) for segment in changed for word in _WORD.finditer(segment.text))
    specials = {token.content.strip("[]<>|/") for token in tokenizer.added_tokens.values()}
    places = some(
        place(segment, *word.span())
        for segment, word in words
        if word[0] != word[0].lower() and word[0] not in specials
    )
    return replace(finding, places=places) if places else None


def uncased_vocabulary_not_lowered(tokenizer: LoadedTokenizer) -> Finding | None:
    if tokenizer.lowers_text or tokenizer.unknown_id is None:
        return None
    words = [word for word in _sampled_words(tokenizer) if word.isascii()]
    if not words or not all(word.islower() for word in words):
        return None
    word = words[0].title()
    try:
        if tokenizer.unknown_id not in encode(tokenizer, word).rows[0].input_ids:
            return None
    except TokenloupeError:
        return None
    return Finding(
        "uncased-vocabulary-not-lowered",
        "The vocabulary has no capitals, and the text is not lower-cased.",
        f"{quoted(word)} becomes {_tokens(tokenizer, word)}. If the model was trained on lower-cased text, set "
        "do_lower_case to true in tokenizer_config.json, or load it with lower-casing on.",
    )


def _sampled_words(tokenizer: LoadedTokenizer) -> list[str]:
    """Sample the vocabulary evenly for words in a script that has capitals. This is quick at any size."""
    numbers = range(0, tokenizer.size, 1 + tokenizer.size // _SAMPLED_ENTRIES)
    own = (number for number in numbers if tokenizer.has_id(number) and number not in tokenizer.added_tokens)
    entries = (tokenizer.id_to_token(number).lstrip("Ġ▁").removesuffix("</w>") for number in own)
    # Byte-level entries spell other scripts with capitals such as Ã.
    readable = (entry for entry in entries if entry.isascii() or not tokenizer.is_byte_level)
    return [entry for entry in readable if len(entry) > 2 and entry.isalpha() and entry.lower() != entry.upper()]


def _tokens(tokenizer: LoadedTokenizer, word: str) -> str:
    return " + ".join(map(quoted, encode(tokenizer, word, add_special_tokens=False).rows[0].tokens))


RULES = {
    "cased-vocabulary-lowered": Rule(
        "warning", "Capitals are lost", on_text=capitals_lowered, on_checkpoint=cased_vocabulary_lowered
    ),
    "uncased-vocabulary-not-lowered": Rule(
        "warning", "Capitals become unknown", on_checkpoint=uncased_vocabulary_not_lowered
    ),
}
