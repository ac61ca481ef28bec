"""Decide where a text can be cut, so that tokenizing its parts one by one gives the tokens of the whole text.

A cut goes before a space that follows something other than white space: "a  cat sat" gives "a", "  cat", " sat". That
is safe only for the normalizers and pre-tokenizers named here. tests/engine/test_audit_shortcut.py tries each.
"""

import re
from collections.abc import Mapping
from typing import Any

from tokenloupe.core.split_patterns import CL100K, LLAMA_3, O200K, QWEN, R50K, TEKKEN
from tokenloupe.core.tokenizer import LoadedTokenizer

# These never turn a character into white space, and never delete one.
SPACE_KEEPING_NORMALIZERS = ("NFC", "NFD", "Lowercase")
# These work on one character or grapheme at a time.
LOCAL_NORMALIZERS = (*SPACE_KEEPING_NORMALIZERS, "NFKC", "NFKD", "StripAccents", "BertNormalizer", "Precompiled")
SPACE_DROPPING_SPLITTERS = ("BertPreTokenizer", "Whitespace", "WhitespaceSplit")
WITHIN_WORD_SPLITTERS = ("Punctuation", "Digits")
# None of these patterns matches a space together with the word before it.
WORD_PATTERNS = (LLAMA_3, QWEN, O200K, TEKKEN, CL100K, R50K)

# Control characters count as white space, because normalizers delete them or turn them into spaces.
WHITE_SPACE = frozenset([*map(chr, range(0x21)), *filter(str.isspace, map(chr, range(0x3001))), "\u180e"])


def is_cut(text: str, index: int) -> bool:
    """Tell whether a text may be cut before this index. This holds only for a tokenizer that passes `cutting_is_exact`.

    >>> [index for index in range(10) if is_cut("a  cat sat", index)]
    [1, 6]
    """
    return 0 < index < len(text) and text[index] == " " and text[index - 1] not in WHITE_SPACE


def cutting_is_exact(tokenizer: LoadedTokenizer) -> bool:
    """Tell whether this tokenizer is sure to give the same tokens for a text's parts as for the whole text."""
    if getattr(tokenizer.model, "dropout", None):
        return False
    try:
        normalizers, splitters = tokenizer.stage_config("normalizer"), tokenizer.stage_config("pre_tokenizer")
    except Exception:  # A stage written in Python cannot describe itself.
        return False
    if not splitters:
        return False
    # A first step that splits off digits is harmless, unless the next step adds a space to each of its parts.
    if splitters[0]["type"] == "Digits" and len(splitters) > 1 and not _adds_prefix(splitters[1]):
        splitters = splitters[1:]
    first, *later = splitters
    added = tokenizer.added_tokens.values()
    normalize = tokenizer.backend.normalizer.normalize_str if normalizers else str
    spellings = [normalize(token.content) if token.normalized else token.content for token in added]
    has_spaced_token = any(re.search(r"\s", spelling) for spelling in spellings)
    if first["type"] in SPACE_DROPPING_SPLITTERS:
        return not has_spaced_token and all(map(_is_local, normalizers)) and all(map(_stays_within_word, later))
    # The other pre-tokenizers keep spaces in the tokens, so no added token may take in the space after a cut.
    if any(token.rstrip for token in added) or any(re.search(r"\S ", spelling) for spelling in spellings):
        return False
    if any(token.single_word or token.lstrip for token in added if re.search(r"\s", token.content)):
        return False
    keeps_spaces = all(step["type"] in SPACE_KEEPING_NORMALIZERS for step in normalizers)
    return keeps_spaces and _starts_words_at_spaces(first) and all(map(_stays_within_word, later))


def tokens_to_cut_before(tokenizer: LoadedTokenizer) -> list[str]:
    """List the special tokens that always start a new part of a text. A cut before one of them is safe too."""
    added = tokenizer.added_tokens.values()
    inner_characters = {character for token in added for character in token.content[1:]}
    return [
        token.content
        for token in added
        if token.special and not (token.normalized or token.lstrip or token.single_word)
        if token.content[0] not in inner_characters | WHITE_SPACE and not tokenizer.splits_special_tokens
    ]


def _is_local(step: Mapping[str, Any]) -> bool:
    if step["type"] == "Replace":
        return bool(re.fullmatch(r"\S+", step["pattern"].get("String", "")))
    return step["type"] in LOCAL_NORMALIZERS


def _starts_words_at_spaces(step: Mapping[str, Any]) -> bool:
    if step["type"] == "Split":
        return step["pattern"].get("Regex") in WORD_PATTERNS and step["behavior"] == "Isolated" and not step["invert"]
    if step["type"] == "Metaspace":
        return bool(step["split"]) and _stays_within_word(step)
    return step["type"] == "ByteLevel" and bool(step["use_regex"])


def _adds_prefix(step: Mapping[str, Any]) -> bool:
    return bool(step.get("add_prefix_space") or step.get("prepend_scheme", "never") != "never")


def _stays_within_word(step: Mapping[str, Any]) -> bool:
    if step["type"] == "Metaspace":
        return bool(step["prepend_scheme"] != "first")
    return step["type"] in (*WITHIN_WORD_SPLITTERS, "ByteLevel")
