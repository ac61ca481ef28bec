"""Findings: what happened to this input, where, and how to fix it.

Each code has one rule, which folds all its cases into one finding. The rules run on every keystroke, so each starts
with a cheap test that ordinary text fails.
"""

from tokenloupe.encoding.result import Encoded
from tokenloupe.findings import (
    characters,
    file_check,
    lengths,
    masks,
    special_tokens,
    unknown,
    unseen,
    words,
)
from tokenloupe.findings.finding import Finding
from tokenloupe.findings.fixes import with_working_fixes

__all__ = ["Finding", "find"]

# What would crash the model comes first, then what loses text, then the rest.
_RULES = (
    lengths.over_model_limit,
    masks.id_outside_embedding,
    unknown.unknown_token,
    lengths.truncated,
    lengths.max_length_not_applied,
    lengths.no_length_limit,
    lengths.limits_disagree,
    words.vanished_word,
    unseen.invisible_characters,
    unseen.deleted_characters,
    special_tokens.doubled_special_token,
    special_tokens.typed_special_token,
    masks.token_type_ids_not_returned,
    masks.right_padding_decoder,
    masks.pad_is_eos,
    words.missing_prefix_space,
    words.trailing_space,
    words.empty_pair,
    characters.not_nfc,
    characters.split_character,
    file_check.file_disagrees,
)


def find(encoded: Encoded) -> tuple[Finding, ...]:
    tokenizer = encoded.tokenizer
    findings = (rule(tokenizer, encoded) for rule in _RULES)
    return tuple(with_working_fixes(tokenizer, encoded, finding) for finding in findings if finding)
