"""The checkpoint's faults that are also shown on an input."""

import re
from dataclasses import replace

from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import listing
from tokenloupe.encoding.result import Encoded
from tokenloupe.findings.checkpoint import casing
from tokenloupe.findings.finding import Finding
from tokenloupe.findings.places import place, some

_WORD = re.compile(r"\w+")


def cased_vocabulary_lowered(tokenizer: LoadedTokenizer, encoded: Encoded) -> Finding | None:
    finding = tokenizer.derived(casing.cased_vocabulary_lowered)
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


def config_not_cached(tokenizer: LoadedTokenizer, _: Encoded) -> Finding | None:
    if not tokenizer.facts.missed_files:
        return None
    return Finding(
        "config-not-cached",
        "Nothing was checked against the model's own limits and sizes.",
        f"The cache lacks {listing(tokenizer.facts.missed_files)}, and the Hub did not supply it. "
        f"With a connection, run `tokenloupe fetch {tokenizer.name}`.",
        severity="note",
    )
