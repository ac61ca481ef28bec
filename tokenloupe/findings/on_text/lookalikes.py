"""Text that is written like a special token, and is read as plain characters."""

import re
from collections.abc import Callable, Iterator
from itertools import islice

from tokenloupe.core.errors import Edit, Fix
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import count, listing, quoted
from tokenloupe.encoding.chat.encoder import given_template
from tokenloupe.encoding.result import Encoded
from tokenloupe.encoding.texts import plain_ids
from tokenloupe.findings.finding import MAX_PLACES, Finding, Place
from tokenloupe.findings.places import place, some, where

# Apart, each can skip to its first character.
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
    """The first distinct bracketed words that are wanted, and their first places."""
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
    """This tokenizer's token for the same job. A BOS needs none, since the tokenizer adds its own."""
    role = _ROLE_OF.get(written)
    if role in ("eos", "sep"):
        return tokenizer.special_token(role) or tokenizer.special_token("eos") or tokenizer.special_token("sep")
    if role == "mask" and tokenizer.token_to_id("<extra_id_0>") is not None:
        return "<extra_id_0>"
    return tokenizer.special_token(role) if role == "mask" else None


def _templates(tokenizer: LoadedTokenizer, encoded: Encoded) -> str:
    return f"{tokenizer.chat_template} {given_template(encoded.input)}"
