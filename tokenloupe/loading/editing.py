"""Add tokens to a private copy of a tokenizer."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass

from tokenizers import AddedToken

from tokenloupe.core.errors import LimitError, TokenloupeError
from tokenloupe.core.inputs import check_text
from tokenloupe.core.python_code import literal, loading_lines
from tokenloupe.core.settings import Settings
from tokenloupe.core.tokenizer import LoadedTokenizer, Origin
from tokenloupe.core.wording import quoted
from tokenloupe.loading.custom import folder_name
from tokenloupe.loading.screening.bounds import check_added_tokens

MAX_NEW_TOKENS = 1_000
MAX_TOKEN_LENGTH = 200
_EDITED = " (edited)"


@dataclass(frozen=True)
class NewToken:
    content: str
    single_word: bool = False
    lstrip: bool = False
    rstrip: bool = False
    special: bool = False


def edit(tokenizer: LoadedTokenizer, tokens: Sequence[NewToken] = (), **roles: str) -> LoadedTokenizer:
    """What `add_tokens(tokens)` and then `add_special_tokens(roles)` would make. The original is untouched."""
    if len(tokens) > MAX_NEW_TOKENS:
        raise LimitError(f"That is {len(tokens):,} tokens, and the limit is {MAX_NEW_TOKENS:,}.", "Add fewer.")
    for content in [token.content for token in tokens] + list(roles.values()):
        check_text(content, "A new token")
        if not 0 < len(content) <= MAX_TOKEN_LENGTH:
            raise TokenloupeError(f"{quoted(content)} cannot be a token.", f"Use 1 to {MAX_TOKEN_LENGTH} characters.")
    added = [AddedToken(**vars(token), normalized=not token.special) for token in tokens]
    check_added_tokens(tokenizer.name, [*tokenizer.added_tokens.values(), *added], tokenizer.normalizer)
    pretrained = tokenizer.private_pretrained() if tokenizer.has_backend else copy.deepcopy(tokenizer.pretrained)
    pretrained.add_tokens(added)
    pretrained.add_special_tokens(roles)
    name = tokenizer.name.removesuffix(_EDITED) + _EDITED
    origin = Origin("custom", folder_name(name), lease=tokenizer.origin.lease)
    return LoadedTokenizer(name, pretrained, origin, tokenizer.facts)


def editing_code(origin: Origin, tokens: Sequence[NewToken], **roles: str) -> str:
    """Python that makes the same `tokenizer` with transformers alone."""
    lines = ["from transformers import AddedToken, AutoTokenizer", "", *loading_lines(origin, Settings())]
    if tokens:
        lines.append("tokenizer.add_tokens([")
        for token in tokens:
            flags = [f"{name}=True" for name, on in vars(token).items() if on is True]
            lines.append(f"    AddedToken({', '.join([literal(token.content), *flags])}),")
        lines.append("])")
    lines += [f"tokenizer.add_special_tokens({{{literal(role)}: {literal(token)}}})" for role, token in roles.items()]
    return "\n".join(lines) + "\n"
