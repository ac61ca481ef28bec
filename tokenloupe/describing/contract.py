"""The facts about a tokenizer that a trained model relies on."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import version

from tokenloupe.core.model_facts import LengthLimit
from tokenloupe.core.templates import Template, read_template
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.describing.parts import describe_stages, fingerprint


@dataclass(frozen=True)
class SpecialToken:
    token: str
    id: int
    roles: tuple[str, ...]
    """Such as `pad_token`. Empty for a special token without a name."""


@dataclass(frozen=True)
class Contract:
    class_name: str
    algorithm: str
    stages: Mapping[str, tuple[str, ...]]
    special_tokens: tuple[SpecialToken, ...]
    single: Template
    pair: Template
    vocab_size: int
    size: int
    embedding_rows: int | None
    highest_id: int
    limits: tuple[LengthLimit, ...]
    revision: str | None
    versions: Mapping[str, str]
    fingerprint: str


def read_contract(tokenizer: LoadedTokenizer) -> Contract:
    """Use as `tokenizer.derived(read_contract)`."""
    return Contract(
        class_name=tokenizer.class_name,
        algorithm=tokenizer.algorithm,
        stages=describe_stages(tokenizer),
        special_tokens=_special_tokens(tokenizer),
        single=read_template(tokenizer, pair=False),
        pair=read_template(tokenizer, pair=True),
        vocab_size=tokenizer.vocab_size,
        size=tokenizer.size,
        embedding_rows=tokenizer.facts.embedding_rows,
        highest_id=tokenizer.highest_id,
        limits=tokenizer.facts.limits,
        revision=tokenizer.origin.commit,
        versions={library: version(library) for library in ("transformers", "tokenizers", "sentencepiece")},
        fingerprint=fingerprint(tokenizer),
    )


def _special_tokens(tokenizer: LoadedTokenizer) -> tuple[SpecialToken, ...]:
    """Those with a role first."""
    roles = tokenizer.special_tokens_map.items()
    tokens = {number: tokenizer.id_to_token(number) for number in tokenizer.special_ids}
    found = [
        SpecialToken(token, number, tuple(role for role, named in roles if named == token))
        for number, token in tokens.items()
    ]
    return tuple(sorted(found, key=lambda special: (not special.roles, special.id)))
