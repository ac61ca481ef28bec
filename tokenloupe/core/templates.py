"""Find the special tokens that a tokenizer puts around a text or a pair, such as [CLS] A [SEP], by running it."""

from dataclasses import dataclass

import tokenizers

from tokenloupe.core.tokenizer import LoadedTokenizer

TEXT_IDS = {"A": 2**31, "B": 2**31 + 1}
_TEXT_NAMES = {number: name for name, number in TEXT_IDS.items()}


@dataclass(frozen=True)
class Template:
    tokens: tuple[str, ...]
    """The tokens in order, with "A" and "B" standing for the texts."""
    ids: tuple[int | None, ...]
    """Their IDs, with None standing for the texts."""
    type_ids: tuple[int, ...] | None
    """Their token type IDs, or None if the tokenizer does not return those by default."""

    @property
    def added(self) -> int:
        return sum(number is not None for number in self.ids)

    def __str__(self) -> str:
        return " ".join(self.tokens)


def read_template(tokenizer: LoadedTokenizer, *, pair: bool) -> Template:
    ids, type_ids = _run(tokenizer, ["A", "B"] if pair else ["A"])
    return Template(
        tuple(_TEXT_NAMES.get(number) or tokenizer.id_to_token(number) for number in ids),
        tuple(None if number in _TEXT_NAMES else number for number in ids),
        tuple(type_ids) if tokenizer.returns_type_ids else None,
    )


def template_backend(tokenizer: LoadedTokenizer) -> tokenizers.Tokenizer:
    """Build a tiny tokenizer that has the real post-processor, and knows only the words "A" and "B".

    Each of those is then exactly one token. The real vocabulary might make several tokens of it, or none.
    """
    backend = tokenizers.Tokenizer(tokenizers.models.WordLevel(TEXT_IDS, unk_token="A"))
    backend.post_processor = tokenizer.backend.post_processor
    return backend


def _run(tokenizer: LoadedTokenizer, texts: list[str]) -> tuple[list[int], list[int]]:
    if tokenizer.has_backend:
        encoding = template_backend(tokenizer).encode(*texts)
        return encoding.ids, encoding.type_ids
    pretrained, ids = tokenizer.private_pretrained(), [[TEXT_IDS[text]] for text in texts]
    return pretrained.build_inputs_with_special_tokens(*ids), pretrained.create_token_type_ids_from_sequences(*ids)
