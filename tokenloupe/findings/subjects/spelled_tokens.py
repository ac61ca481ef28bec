"""Text that looks like a special token, such as <|im_end|> or [MASK], but is spelled in ordinary pieces.

It can be one of this tokenizer's own special tokens, another family's, or an entry that no text can reach.
"""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import accumulate, islice

from tokenloupe.core.errors import Edit, Fix, TokenloupeError
from tokenloupe.core.pieces import spell_bytes
from tokenloupe.core.rows import Row, Segment, Span
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import count, listing, quoted
from tokenloupe.encoding import encode
from tokenloupe.encoding.chat.encoder import given_template
from tokenloupe.encoding.chat.template import any_of
from tokenloupe.encoding.labels import tokens_overlapping
from tokenloupe.encoding.result import Encoded
from tokenloupe.encoding.texts import plain_ids
from tokenloupe.findings.finding import MAX_PLACES, Cell, Finding, Place, Rule
from tokenloupe.findings.places import place, rows_named, some, where

# Only tokens in brackets count. Others, such as a language code or a full stop as EOS, occur in ordinary text.
_MARKUP = re.compile(r"[<\[]\S+[>\]]")
_MAX_TOKENS_TRIED = 30
# These are two patterns because one that starts with a fixed character is much quicker to search for.
_BRACKETED = {"<": re.compile(r"<[^\s<>]{1,40}+>"), "[": re.compile(r"\[[^\s\[\]]{1,40}+\]")}
_ROLES = {
    "mask": ("[MASK]", "<mask>"),
    "eos": ("</s>", "<eos>", "<|endoftext|>", "<|end_of_text|>", "<|eot_id|>", "<|im_end|>", "<end_of_turn>"),
    "sep": ("[SEP]",),
    "bos": ("[CLS]", "<s>", "<bos>", "<|begin_of_text|>"),
    "pad": ("[PAD]", "<pad>"),
    "unk": ("[UNK]", "<unk>"),
}
_ROLE_OF = {token: role for role, tokens in _ROLES.items() for token in tokens}
_OTHER_CONTROL = re.compile(r"<[|｜]\w[\w▁-]*+[|｜]>|\[/?INST\]|<start_of_turn>|<extra_id_\d++>")


@dataclass(frozen=True)
class _SpecialTokens:
    ids: dict[str, int]
    openings: frozenset[str]
    """The first two characters of each token. Few texts contain any, so this is a quick first test."""
    in_text: re.Pattern[str]
    by_spelling: dict[str, str]
    """Each token as ordinary entries would spell it, which differs in a byte-level vocabulary."""
    in_entries: re.Pattern[str]


def special_token_as_text(tokenizer: LoadedTokenizer, encoded: Encoded) -> Finding | None:
    if encoded.kind != "ids":
        return None if encoded.settings.split_special_tokens else _in_texts(tokenizer, encoded)
    return None if encoded.expected else _in_given_ids(tokenizer, encoded)  # With a text, ids-differ says more.


def special_token_as_text_in_checkpoint(tokenizer: LoadedTokenizer) -> Finding | None:
    """Try the tokens that trainers and templates put directly after a word."""
    template = str(tokenizer.chat_template)
    special = sorted(filter(tokenizer.has_id, tokenizer.special_ids), key=lambda one: one not in tokenizer.end_ids)
    used = [one for one in special if one in tokenizer.end_ids or tokenizer.id_to_token(one) in template]
    for token_id in used[:_MAX_TOKENS_TRIED]:
        text = f"Blue{tokenizer.id_to_token(token_id)}"
        with suppress(TokenloupeError):
            if finding := special_token_as_text(tokenizer, encode(tokenizer, text)):
                return replace(finding, headline=f"In {quoted(text, 60)}, {finding.headline}", places=(), fixes=())
    return None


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
        "special-token-as-text",
        f"{listing([quoted(name) for name in names], 3)} {'were' if names[1:] else 'was'} read as plain characters.",
        f"It is {_role(tokenizer, token_id)}, but the model does not get its ID, {token_id}, "
        f"{where(encoded, places[:1])}. {_cause(tokenizer, token_id, is_split)}",
        places,
        (Fix("Do not split special tokens", {"split_special_tokens": False}),) if is_split else (),
    )


def _spelled(tokenizer: LoadedTokenizer, segment: Segment) -> Iterator[Span]:
    """Yield the places where the text has a special token and the IDs do not."""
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
        "special-token-as-text",
        f"The IDs of {rows} spell {names} in ordinary pieces.",
        f"From position {positions[0]:,}{f' of row {number + 1:,}' if encoded.rows[1:] else ''}, {quoted(name)} takes "
        f"{count(len(positions), 'token')}. It is {_role(tokenizer, special.ids[name])}, with its own ID, "
        f"{special.ids[name]}. {cause}",
        cells=tuple(cells[:MAX_PLACES]),
        severity="warning" if unasked else "note",
    )


def _spelled_in_row(tokenizer: LoadedTokenizer, row: Row) -> Iterator[tuple[str, range]]:
    """Yield each special token that ordinary entries spell, with the positions of those entries."""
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


def foreign_special_token(tokenizer: LoadedTokenizer, encoded: Encoded) -> Finding | None:
    if encoded.is_estimate:  # OpenAI reads no special token in a message, whichever family's it is.
        return None

    def is_foreign(written: str) -> bool:
        is_control = written in _ROLE_OF or _OTHER_CONTROL.fullmatch(written)
        # Llama 2's own template writes [INST] as plain text.
        if not is_control or (written.endswith("INST]") and written in _templates(tokenizer, encoded)):
            return False
        return tokenizer.token_to_id(written) is None and len(plain_ids(tokenizer, written)) > 1

    found, places = _search(encoded, is_foreign)
    if not found:
        return None
    own = {written: _counterpart(tokenizer, written) for written in found}
    pieces = count(len(plain_ids(tokenizer, found[0])), "token")
    swaps = [f"{token} for {written}" for written, token in own.items() if token]
    if len(found) == 1 and swaps:
        label = f"Use {own[found[0]]}"
    else:
        label = "Use this tokenizer's own" if swaps else f"Remove {listing(found, 2)}"
    fix = Fix(label, {}, tuple(Edit("replace", written, token or "") for written, token in own.items()))
    return Finding(
        "foreign-special-token",
        f"{listing(found, 3)} {'is' if len(found) == 1 else 'are'} plain text to this tokenizer.",
        f"Other models have such a special token, but here it became {pieces} of characters, {where(encoded, places)}. "
        + (
            f"This one has {listing(swaps, 3)}."
            if swaps
            else "Remove it, or use the tokenizer that it was written for."
        ),
        places,
        (fix,) if len(found) < MAX_PLACES else (),
    )


def unreachable_entry(tokenizer: LoadedTokenizer, encoded: Encoded) -> Finding | None:
    if encoded.is_estimate:  # Its special tokens are kept out of a message's reach on purpose.
        return None

    def is_unreachable(written: str) -> bool:
        token_id = tokenizer.token_to_id(written)
        if token_id is None or token_id in tokenizer.added_tokens or not re.search("[A-Za-z]{2}", written):
            return False
        return token_id not in plain_ids(tokenizer, written) and not written.startswith("<0x")

    found, places = _search(encoded, is_unreachable)
    if not found:
        return None
    pieces = [tokenizer.id_to_token(one) for one in plain_ids(tokenizer, found[0])]
    return Finding(
        "unreachable-entry",
        f"{listing(found, 3)} {'is' if len(found) == 1 else 'are'} in the vocabulary, but never reached.",
        f"The pre-tokenizer cuts at the brackets before the model sees the entry, so {found[0]}, "
        f"{where(encoded, places[:1])}, became {listing([quoted(piece) for piece in pieces], 6)} and not ID "
        f"{tokenizer.token_to_id(found[0])}. Add it as a special token, which keeps that ID: "
        f"tokenizer.add_tokens([{found[0]!r}], special_tokens=True).",
        places,
    )


def _search(encoded: Encoded, is_wanted: Callable[[str], bool]) -> tuple[list[str], tuple[Place, ...]]:
    """Find the distinct words in brackets for which `is_wanted` is true, and their first places."""
    bracketed = dict.fromkeys(
        written
        for segment in encoded.texts
        for opening, pattern in _BRACKETED.items()
        if opening in segment.text
        for written in pattern.findall(segment.text)
    )
    found = list(islice(filter(is_wanted, bracketed), MAX_PLACES))

    def places() -> Iterator[Place]:
        for segment in encoded.texts if found else ():
            matches = re.finditer("|".join(map(re.escape, found)), segment.text)
            yield from (place(segment, *match.span()) for match in matches)

    return found, some(places())


def _counterpart(tokenizer: LoadedTokenizer, written: str) -> str | None:
    """Return this tokenizer's token for the same role. A BOS needs none, since the tokenizer adds its own."""
    role = _ROLE_OF.get(written)
    if role in ("eos", "sep"):
        return tokenizer.special_token(role) or tokenizer.special_token("eos") or tokenizer.special_token("sep")
    if role == "mask" and tokenizer.token_to_id("<extra_id_0>") is not None:
        return "<extra_id_0>"
    return tokenizer.special_token(role) if role == "mask" else None


def _templates(tokenizer: LoadedTokenizer, encoded: Encoded) -> str:
    return f"{tokenizer.chat_template} {given_template(encoded.input)}"


RULES = {
    "special-token-as-text": Rule(
        "warning",
        "A special token is spelled in pieces",
        on_any=special_token_as_text,
        on_checkpoint=special_token_as_text_in_checkpoint,
    ),
    "foreign-special-token": Rule("warning", "Another family's special token", on_text=foreign_special_token),
    "unreachable-entry": Rule("warning", "An entry cannot be reached", on_text=unreachable_entry),
}
