"""Run Rust tokenizers that all calls can share, because no setting is ever stored in them.

Only truncation needs a private tokenizer. Making one takes 9 ms if there are 6,400 added tokens, so we avoid it.
"""

from collections.abc import Sequence

import tokenizers

from tokenloupe.core.inputs import Sample, Source
from tokenloupe.core.messages import Message
from tokenloupe.core.panics import explain_failure
from tokenloupe.core.tokenizer import LoadedTokenizer


def shared_backend(
    tokenizer: LoadedTokenizer, split_special: bool | None, *, post_processes: bool = True
) -> tokenizers.Tokenizer:
    """Return a cached Rust tokenizer. Other threads use it too, so never change it."""
    is_split = tokenizer.splits_special_tokens if split_special is None else split_special
    made = tokenizer.derived(_backends)
    if (is_split, post_processes) not in made:
        backend = tokenizer.private_backend(split_special_tokens=is_split)
        if not post_processes:
            backend.post_processor = None
        made[is_split, post_processes] = backend
    return made[is_split, post_processes]


def run_backend(
    tokenizer: LoadedTokenizer,
    backend: tokenizers.Tokenizer,
    batch: Sequence[Source | Sample],
    *,
    is_pretokenized: bool = False,
    add_special_tokens: bool = False,
) -> list[tokenizers.Encoding]:
    """Encode a batch, and explain any failure. `encode_batch` lets other threads run meanwhile, unlike `encode`."""
    with explain_failure(
        lambda cause: Message(
            f"{tokenizer.name} failed on this text: {cause}.",
            "transformers fails in the same way. Check the tokenizer's files, above all its unknown token and "
            "its patterns.",
        )
    ):
        encodings: list[tokenizers.Encoding] = backend.encode_batch(
            batch, is_pretokenized=is_pretokenized, add_special_tokens=add_special_tokens
        )
    return encodings


def _backends(tokenizer: LoadedTokenizer) -> dict[tuple[bool, bool], tokenizers.Tokenizer]:
    return {}
