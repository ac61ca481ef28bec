"""Cheap private copies of a Rust tokenizer."""

from typing import Any

import tokenizers


def copy_backend(
    shared: tokenizers.Tokenizer, *, split_special_tokens: bool, model: Any = None
) -> tokenizers.Tokenizer:
    """A new tokenizer, without truncation or padding, around the same model and stages.

    It takes well under a millisecond, where a deep copy takes up to seconds and a lock would queue every user.
    """
    private = tokenizers.Tokenizer(shared.model if model is None else model)
    for stage in ("normalizer", "pre_tokenizer", "post_processor", "decoder"):
        setattr(private, stage, getattr(shared, stage))
    # Added in ID order, they get their IDs again.
    private.add_tokens([token for _, token in sorted(shared.get_added_tokens_decoder().items())])
    private.encode_special_tokens = split_special_tokens
    return private
