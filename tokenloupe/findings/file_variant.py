"""The tokenizer that tokenizer.json describes, where it is not the one that AutoTokenizer built."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import tokenizers

from tokenloupe.core.backends import STAGES, BackendParts
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.tokenizers_internals import state, state_json
from tokenloupe.findings.file_scores import FileScores

# A smaller model is built again in a tenth of a second, and then costs less for each keystroke.
_LARGE_VOCABULARY = 50_000
_NO_EFFECT_ON_IDS = ("trim_offsets",)
_BPE_SETTINGS = (
    "dropout",
    "unk_token",
    "continuing_subword_prefix",
    "end_of_word_suffix",
    "fuse_unk",
    "byte_fallback",
    "ignore_merges",
)


@dataclass(frozen=True)
class FileVariant:
    parts: BackendParts
    """Its model is None if that is AutoTokenizer's too."""
    differences: tuple[str, ...]
    """The stages before the post-processor that are not set up like AutoTokenizer's."""
    template_differs: tuple[bool, bool]
    """For a single text, and for a pair."""
    scores: FileScores | None = None
    """They stand in for a large Unigram model that differs from AutoTokenizer's in nothing else."""

    def backend(self, tokenizer: LoadedTokenizer, *, split_special_tokens: bool) -> tokenizers.Tokenizer:
        model = tokenizer.model if self.parts.model is None else None
        if self.scores:
            model = self.scores.whole_model(tokenizer.model)
        return self.parts.assemble(split_special_tokens=split_special_tokens, model=model)


def read_file_variant(tokenizer: LoadedTokenizer) -> FileVariant | None:
    """None if the two agree, or there is no such file. Use as `tokenizer.derived(read_file_variant)`."""
    origin = tokenizer.origin
    # An option such as add_prefix_space is meant to differ from the file, and so is an embedder's lower-casing.
    asks_for_a_difference = origin.options.keys() - {"revision", "subfolder"} or origin.needs_lowering
    if not origin.folder or origin.is_converted or not tokenizer.has_backend or asks_for_a_difference:
        return None
    ours = tokenizer.private_backend()
    try:
        content = (origin.folder / "tokenizer.json").read_bytes()
        parts = _without_model(content, ours.model) or _with_model(content, ours.model)
        file = FileVariant(parts, (), (False, False)).backend(tokenizer, split_special_tokens=False)
        single, pair = (_inserted(file, texts) != _inserted(ours, texts) for texts in (["a"], ["a", "a"]))
    except Exception:  # A file that does not load has no IDs to compare.
        return None
    differs = {
        "normalizer": _settings(file.normalizer) != _settings(ours.normalizer),
        "pre-tokenizer": _settings(file.pre_tokenizer) != _settings(ours.pre_tokenizer),
        "model": parts.model is not None,
        "added tokens": file.get_added_tokens_decoder() != ours.get_added_tokens_decoder(),
    }
    differences = tuple(stage for stage, is_different in differs.items() if is_different)
    is_large = tokenizer.algorithm == type(parts.model).__name__ == "Unigram" and tokenizer.size > _LARGE_VOCABULARY
    if is_large and differences == ("model",) and (scores := FileScores.of(state(parts.model), state(ours.model))):
        return FileVariant(replace(parts, model=None), differences, (single, pair), scores)
    return FileVariant(parts, differences, (single, pair)) if differences or single or pair else None


def _without_model(content: bytes, ours: Any) -> BackendParts | None:
    """The file's other parts, if its BPE model has our settings.

    Every class takes its entries and merges from the file, and building them again would hold the GIL for seconds.
    The library writes them last, so the rest can be read alone.
    """
    entries = re.search(rb'"vocab"\s*:\s*\{', content)
    if entries is None or not isinstance(ours, tokenizers.models.BPE):
        return None
    head = content[: entries.end()].decode() + '}, "merges": []}}'
    with suppress(Exception):  # It was written in another order.
        if json.loads(head).keys() >= {"added_tokens", *STAGES}:
            file = tokenizers.Tokenizer.from_str(head)
            if all((getattr(file.model, name) or None) == (getattr(ours, name) or None) for name in _BPE_SETTINGS):
                return replace(BackendParts.of(file), model=None)
    return None


def _with_model(content: bytes, ours: Any) -> BackendParts:
    parts = BackendParts.of(tokenizers.Tokenizer.from_buffer(content))
    is_same = state_json(parts.model) == state_json(ours) or _settings(parts.model) == _settings(ours)
    return replace(parts, model=None) if is_same else parts


def _inserted(backend: tokenizers.Tokenizer, texts: list[str]) -> list[int]:
    encoding = backend.encode(*texts)
    return [one for one, inserted in zip(encoding.ids, encoding.special_tokens_mask, strict=True) if inserted]


def _settings(stage: Any) -> object:
    """What bears on a stage's IDs, with null, false and "" all read as off."""

    def essentials(settings: dict[str, Any]) -> dict[str, Any]:
        if "type" not in settings:
            return settings
        return {name: value or None for name, value in settings.items() if name not in _NO_EFFECT_ON_IDS}

    return None if stage is None else json.loads(state_json(stage), object_hook=essentials)
