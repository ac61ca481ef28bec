"""The tokenizer's own special tokens, where they are spelled in ordinary pieces."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate

from tokenloupe.core.errors import Fix
from tokenloupe.core.pieces import spell_bytes
from tokenloupe.core.rows import Row, Segment, Span
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import count, listing, quoted
from tokenloupe.encoding.chat.template import any_of
from tokenloupe.encoding.labels import tokens_overlapping
from tokenloupe.encoding.result import Encoded
from tokenloupe.findings.finding import MAX_PLACES, Cell, Finding
from tokenloupe.findings.places import place, rows_named, some, where

CODE = "special-token-as-text"
# Anything else, such as a language code or a full stop that serves as EOS, can be part of ordinary text.
_MARKUP = re.compile(r"[<\[]\S+[>\]]")


@dataclass(frozen=True)
class _SpecialTokens:
    ids: dict[str, int]
    openings: frozenset[str]
    """The first two characters of each, which few texts contain."""
    in_text: re.Pattern[str]
    by_spelling: dict[str, str]
    """Each token as ordinary entries would spell it, which differs in a byte-level vocabulary."""
    in_entries: re.Pattern[str]


def special_token_as_text(tokenizer: LoadedTokenizer, encoded: Encoded) -> Finding | None:
    if encoded.kind != "ids":
        return None if encoded.settings.split_special_tokens else _in_texts(tokenizer, encoded)
    return None if encoded.expected else _in_given_ids(tokenizer, encoded)  # With a text, ids-differ says more.


def _in_texts(tokenizer: LoadedTokenizer, encoded: Encoded) -> Finding | None:
    sanitized = set(encoded.chat.breaks if encoded.chat else ())
    found = [
        (segment, span) for segment in encoded.texts for span in _spelled(tokenizer, segment) if span not in sanitized
    ]
    if not found:
        return None
    names = list(dict.fromkeys(segment.text[start:end] for segment, (start, end) in found))
    places = some(place(segment, *span) for segment, span in found)
    token_id = tokenizer.derived(_special_tokens).ids[names[0]]
    is_split = tokenizer.splits_special_tokens and encoded.settings.split_special_tokens is None
    return Finding(
        CODE,
        f"{listing([quoted(name) for name in names], 3)} {'were' if names[1:] else 'was'} read as plain characters.",
        f"It is {_role(tokenizer, token_id)}, but the model does not get its ID, {token_id}, "
        f"{where(encoded, places[:1])}. {_cause(tokenizer, token_id, is_split)}",
        places,
        (Fix("Do not split special tokens", {"split_special_tokens": False}),) if is_split else (),
    )


def _spelled(tokenizer: LoadedTokenizer, segment: Segment) -> Iterator[Span]:
    """The places where the text has a special token and the IDs do not."""
    special, text = tokenizer.derived(_special_tokens), segment.text
    if not any(opening in text for opening in special.openings):
        return
    written = Counter(special.in_text.findall(text))
    missing = {
        token
        for token, times in written.items()
        if token in special.ids and times > segment.input_ids.count(special.ids[token])
    }
    for match in special.in_text.finditer(text) if missing else ():
        own = segment.input_ids[tokens_overlapping(segment.spans, match.span())] if segment.spans else ()
        if match[0] in missing and special.ids[match[0]] not in own:
            yield match.span()


def _cause(tokenizer: LoadedTokenizer, token_id: int, is_split: bool) -> str:
    token = tokenizer.added_tokens.get(token_id)
    if is_split:
        return "The checkpoint sets split_special_tokens=True. Set it to False."
    if token is None:
        return "It is not among the added tokens, so it is cut like any word. Add it with special_tokens=True."
    if token.single_word:
        return (
            "It is saved with single_word=True, so it is not found where a letter or digit touches it. "
            "Add it again with single_word=False."
        )
    if token.normalized:
        return (
            "It is saved with normalized=True, so it is looked for only after the normalizer has changed the text. "
            "Add it again with normalized=False."
        )
    return "Another added token takes some of its characters first. Remove that one."


def _in_given_ids(tokenizer: LoadedTokenizer, encoded: Encoded) -> Finding | None:
    special = tokenizer.derived(_special_tokens)
    found = [(number, *one) for number, row in enumerate(encoded.rows) for one in _spelled_in_row(tokenizer, row)]
    if not found:
        return None
    # A row that also has the token itself was most likely sanitized on purpose.
    unasked = [one for one in found if special.ids[one[1]] not in _attended(encoded.rows[one[0]])]
    shown = unasked or found
    number, name, positions = shown[0]
    names = listing([quoted(one) for one in dict.fromkeys(one[1] for one in shown)], 3)
    rows = rows_named(encoded, list(dict.fromkeys(one[0] for one in shown)))
    if unasked:
        cause = "They were made with split_special_tokens=True, or by a tokenizer that lacks this token. Encode again."
    else:
        cause = "The row also has that ID. This is right if the spelled one came from a user's text and was sanitized."
    cells = [Cell(row, position) for row, _, own in shown[:MAX_PLACES] for position in own]
    return Finding(
        CODE,
        f"The IDs of {rows} spell {names} in ordinary pieces.",
        f"From position {positions[0]:,}{f' of row {number + 1:,}' if encoded.rows[1:] else ''}, {quoted(name)} takes "
        f"{count(len(positions), 'token')}. It is {_role(tokenizer, special.ids[name])}, with its own ID, "
        f"{special.ids[name]}. {cause}",
        cells=tuple(cells[:MAX_PLACES]),
        severity="warning" if unasked else "note",
    )


def _spelled_in_row(tokenizer: LoadedTokenizer, row: Row) -> Iterator[tuple[str, range]]:
    """Each special token that ordinary entries spell, with the positions of those entries."""
    special, joined = tokenizer.derived(_special_tokens), "".join(row.tokens)
    if "<" not in joined and "[" not in joined:
        return
    ordinary = [
        "\0" if one in tokenizer.added_tokens else token for one, token in zip(row.input_ids, row.tokens, strict=True)
    ]
    if prefix := tokenizer.continuation_prefix:
        ordinary = [token.removeprefix(prefix) for token in ordinary]
    matches = list(special.in_entries.finditer("".join(ordinary)))
    ends = list(accumulate(map(len, ordinary))) if matches else []
    for match in matches:
        positions = range(bisect_right(ends, match.start()), bisect_right(ends, match.end() - 1) + 1)
        if len(positions) > 1:
            yield special.by_spelling[match[0]], positions


def _attended(row: Row) -> set[int]:
    return {one for one, is_attended in zip(row.input_ids, row.attention_mask, strict=True) if is_attended}


def _role(tokenizer: LoadedTokenizer, token_id: int) -> str:
    return "this tokenizer's EOS" if token_id == tokenizer.special_id("eos") else "a special token of this tokenizer"


def _special_tokens(tokenizer: LoadedTokenizer) -> _SpecialTokens:
    named = {tokenizer.id_to_token(one): one for one in tokenizer.special_ids if tokenizer.has_id(one)}
    ids = {token: one for token, one in named.items() if _MARKUP.fullmatch(token) and one != tokenizer.unknown_id}
    # A longer added token wins over a special token inside it, as it does in the library.
    others = (token.content for token in tokenizer.added_tokens.values() if not token.special)
    longer = [token for token in others if "<" in token or "[" in token]
    spellings = {spell_bytes(token.encode()) if tokenizer.is_byte_level else token: token for token in ids}
    openings = frozenset(token[:2] for token in ids)
    return _SpecialTokens(ids, openings, any_of((*ids, *longer)), spellings, any_of(tuple(spellings)))
