"""Read IDs and token strings as people paste them, and look them up."""

import ast
import re
import warnings
from dataclasses import dataclass

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.inputs import check_text
from tokenloupe.core.rows import IGNORED_LABEL
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import quoted

__all__ = ["IGNORED_LABEL", "Lookup", "decode_pasted", "look_up_tokens"]

_IDS_FIELD = re.compile(r"""(?:input_ids|labels)["']?\s*[:=](.*?)(?=["']\w+["']\s*:|\}|\Z)""", re.DOTALL)
_WRAPPING = re.compile(
    r"""\b(?:shape|size)=\([^()]*\)|\b(?:dtype|device|requires_grad)=[\w.:'"]+|\bnumpy=|<?tf\.Tensor:?"""
    r"|\b[A-Za-z_][\w.]{0,40}(?=\()|\A\s*[A-Za-z_]\w*\s*[=:]|[>;,]"
)
_NUMBER = re.compile(r"[-+]?[0-9]{1,30}(\.[0-9]*)?([eE]\+?[0-9]{1,2})?")


@dataclass(frozen=True)
class Entry:
    token_id: int | None
    token: str | None
    problem: str = ""


@dataclass(frozen=True)
class Lookup:
    entries: tuple[Entry, ...]
    text: str
    """What the entries without a problem decode to."""


def decode_pasted(tokenizer: LoadedTokenizer, pasted: str, *, skip_special_tokens: bool = False) -> list[Lookup]:
    """One lookup for each row. `decode` itself drops an ID that is out of range, and raises on a negative one."""
    lookups = []
    for ids in parse_ids(pasted):
        entries = tuple(_id_entry(tokenizer, token_id) for token_id in ids)
        valid = [token_id for token_id, entry in zip(ids, entries, strict=True) if not entry.problem]
        lookups.append(Lookup(entries, tokenizer.decode(valid, skip_special_tokens=skip_special_tokens)))
    return lookups


def look_up_tokens(tokenizer: LoadedTokenizer, pasted: str) -> Lookup:
    entries = tuple(
        Entry(token_id, token, "not in the vocabulary" if token_id is None else "")
        for token in parse_tokens(pasted)
        for token_id in [tokenizer.token_to_id(token)]
    )
    known = [entry.token for entry in entries if not entry.problem]
    return Lookup(entries, tokenizer.pretrained.convert_tokens_to_string(known))


def parse_ids(pasted: str) -> list[list[int]]:
    """Each innermost pair of square brackets is a row; with no brackets, everything is one row."""
    check_text(pasted, "the pasted text")
    fields = sorted(_IDS_FIELD.finditer(pasted), key=lambda field: not field[0].startswith("input_ids"))
    body = _WRAPPING.sub(" ", fields[0][1] if fields else pasted).replace("\u2212", "-")
    rows = [[_whole_number(word) for word in re.findall(r"[^\s()]+", part)] for part in re.split(r"[\[\]]", body)]
    return [row for row in rows if row]


def parse_tokens(pasted: str) -> list[str]:
    """A Python or JSON list of strings, or tokens between white space."""
    check_text(pasted, "the pasted text")
    if not re.match(r"""\s*(\[\s*["']|(["'])[^\s]*\2\s*,)""", pasted):
        return pasted.split()
    try:
        with warnings.catch_warnings(action="ignore"):
            tokens = ast.literal_eval(pasted.strip())
        joined = [token.encode("utf-16", "surrogatepass").decode("utf-16") for token in tokens]
    except (ValueError, SyntaxError, TypeError, AttributeError, MemoryError, RecursionError):
        raise TokenloupeError(
            "This starts like a list of strings, but is not a whole one. Write it as ['un', '##ha'], "
            "or put spaces between the tokens and leave out the quotes."
        ) from None
    return joined


def _whole_number(word: str) -> int:
    word = word.strip("\"'")
    if word in ("...", "…"):
        raise TokenloupeError("The “...” means that IDs were left out in printing. Print ids.tolist() to get them all.")
    if not _NUMBER.fullmatch(word) or not float(word).is_integer():
        raise TokenloupeError(
            f"{quoted(word)} is not an ID. Paste whole numbers: a list, a tensor, an array, or numbers between spaces."
        )
    return int(word) if word.lstrip("+-").isdigit() else int(float(word))


def _id_entry(tokenizer: LoadedTokenizer, token_id: int) -> Entry:
    if token_id == IGNORED_LABEL:
        return Entry(token_id, None, "the label that the loss ignores, not a token")
    if tokenizer.has_backend:
        token = tokenizer.backend.id_to_token(token_id) if 0 <= token_id < 2**32 else None
    else:
        token = tokenizer.id_to_token(token_id) if 0 <= token_id < tokenizer.size else None
    return Entry(token_id, token, f"out of range: the vocabulary has {tokenizer.size:,} entries" * (token is None))
