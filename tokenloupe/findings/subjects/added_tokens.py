"""Tokens that were added to a vocabulary, and now cut ordinary words or do not decode to themselves."""

from collections.abc import Iterator

import regex

from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import count, listing, quoted
from tokenloupe.encoding import encode
from tokenloupe.explaining.common_words import common_words
from tokenloupe.findings.finding import Finding, Rule

_PART_OF_A_WORD = regex.compile(r" ?\p{Cased}+ ?")
_MAX_EXAMPLES = 5


def added_token_garbled(tokenizer: LoadedTokenizer) -> Finding | None:
    garbled = []
    for number, token in tokenizer.added_tokens.items():
        decoded = tokenizer.run_decoder([number])
        if _bare(decoded) not in (_bare(token.content), _bare(_as_matched(tokenizer, number))):
            garbled.append(f"{quoted(token.content)} decodes as {quoted(decoded)}")
    if not garbled:
        return None
    fix = (
        "The byte-level decoder reads letters such as ö as single bytes. Leave such words to BPE, or train it further."
        if tokenizer.is_byte_level
        else "The decoder takes a part of it for one of its own marks. Spell the token in another way."
    )
    headline = f"{count(len(garbled), 'added token does', 'added tokens do')} not decode to the same text."
    return Finding("added-token-garbled", headline, f"{listing(garbled, 3)}. {fix}")


def added_token_cuts_words(tokenizer: LoadedTokenizer) -> Finding | None:
    examples = []
    for number, text in _matches_inside_words(tokenizer):
        row = encode(tokenizer, text, add_special_tokens=False).rows[0]
        if number in row.input_ids:
            pieces = " + ".join(quoted(tokenizer.decode([one])) for one in row.input_ids)
            examples.append(f"{quoted(tokenizer.added_tokens[number].content)} cuts {quoted(text)} into {pieces}")
        if len(examples) == _MAX_EXAMPLES:
            break
    if not examples:
        return None
    return Finding(
        "added-token-cuts-words",
        "An added token matches inside ordinary words.",
        f"{'; '.join(examples)}. Added tokens are cut out before anything else, so the model no longer sees these "
        "words as it learned them. Add it as AddedToken(..., single_word=True), or leave it out.",
    )


def _matches_inside_words(tokenizer: LoadedTokenizer) -> Iterator[tuple[int, str]]:
    """Yield each added token that is part of a common word, together with a text that has that word."""
    suspects = {
        number: _as_matched(tokenizer, number)
        for number, token in tokenizer.added_tokens.items()
        if not token.single_word and _PART_OF_A_WORD.fullmatch(token.content)
    }
    words = tokenizer.derived(common_words) if suspects else ""
    for number, part in suspects.items():
        start = words.find(part)
        while start >= 0:
            first = words.rfind(" ", 0, start + 1) + 1
            word = words[first : words.find(" ", first)]
            if word != part.strip():
                yield number, ("a " if part.startswith(" ") else "") + word + (" a" if part.endswith(" ") else "")
                break
            start = words.find(part, start + 1)


def _as_matched(tokenizer: LoadedTokenizer, number: int) -> str:
    """Return an added token as the tokenizer looks for it, such as in lower case if the text is lower-cased."""
    token = tokenizer.added_tokens[number]
    return (tokenizer.normalize(token.content) if token.normalized else token.content).replace("▁", " ")


def _bare(text: str) -> str:
    """Strip the spaces from a token, because decoders add and drop them around any token."""
    return text.replace("▁", " ").strip()


RULES = {
    "added-token-garbled": Rule("warning", "An added token decodes wrongly", on_checkpoint=added_token_garbled),
    "added-token-cuts-words": Rule("warning", "An added token cuts words", on_checkpoint=added_token_cuts_words),
}
