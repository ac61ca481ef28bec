"""Does tokenizer.json, which other runtimes read as it is, agree with the tokenizer that AutoTokenizer built?"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from typing import Any

import tokenizers

from tokenloupe.core.backends import BackendParts
from tokenloupe.core.rows import Segment
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import differing_parts, listing
from tokenloupe.encoding.result import Encoded
from tokenloupe.findings.finding import Finding
from tokenloupe.findings.places import token_places, where

_LONG_TEXT = 5_000
_NO_EFFECT_ON_IDS = ("trim_offsets",)


@dataclass(frozen=True)
class _File:
    backend: tokenizers.Tokenizer
    differences: tuple[str, ...]
    """The stages before the post-processor that are not set up like AutoTokenizer's."""
    template_differs: tuple[bool, bool]
    """For a single text, and for a pair."""
    is_word_by_word: bool
    """Only the model differs, and it gets one word at a time, so a long text's distinct words tell."""


def file_disagrees(tokenizer: LoadedTokenizer, encoded: Encoded) -> Finding | None:
    file = tokenizer.derived(_read_file)
    if file is None:
        return None
    settings, special = encoded.settings, encoded.settings.add_special_tokens
    ours = tokenizer.private_backend(split_special_tokens=settings.split_special_tokens)
    theirs = BackendParts.of(file.backend).assemble(split_special_tokens=bool(settings.split_special_tokens))

    def ids(backend: tokenizers.Tokenizer, source: object, special: bool) -> list[int]:
        arguments = {"is_pretokenized": settings.is_split_into_words, "add_special_tokens": special}
        return list(backend.encode_batch_fast([source], **arguments)[0].ids)

    def file_ids(segment: Segment) -> Sequence[int]:
        if not file.differences:
            return segment.input_ids
        if file.is_word_by_word and isinstance(segment.source, str) and len(segment.source) > _LONG_TEXT:
            words = " ".join(set(segment.source.split(" ")))
            if ids(theirs, words, False) == ids(ours, words, False):
                return segment.input_ids
        return ids(theirs, segment.source, False)

    for segment in encoded.segments:
        sample = encoded.inputs.samples[segment.sample]
        templates_differ = special and file.template_differs[len(sample) - 1]
        try:
            found = file_ids(segment)
            if found == segment.input_ids and not templates_differ:
                continue
            whole = sample if len(sample) == 2 else sample[0]
            shown = differing_parts(ids(ours, whole, special), ids(theirs, whole, special))
        except Exception:  # A file that cannot encode this text has no IDs to compare.
            return None
        places = token_places((segment, index) for index in _first_difference(segment, list(found)))
        stages = listing([*file.differences, *["post-processor"] * templates_differ])
        is_rounding = tokenizer.algorithm == "Unigram" and file.differences == ("model",)
        rounding = "Scores that differ in their last digit can break a tie the other way. " * is_rounding
        return Finding(
            "file-disagrees",
            "The checkpoint's tokenizer.json gives other IDs than AutoTokenizer.",
            f"AutoTokenizer gives {shown[0]} and the file gives {shown[1]}; they part {where(encoded, places)}. "
            f"{tokenizer.class_name} sets up its own {stages} ({_versions()}). {rounding}"
            "Use the same loader, and the same versions, for training and for serving.",
            places,
        )
    return None


def _first_difference(segment: Segment, other: list[int]) -> list[int]:
    return [index for index, one in enumerate(segment.input_ids) if other[index : index + 1] != [one]][:1]


def _read_file(tokenizer: LoadedTokenizer) -> _File | None:
    folder = tokenizer.origin.folder
    # Options such as add_prefix_space ask for a difference.
    if not folder or not tokenizer.has_backend or set(tokenizer.origin.options) - {"revision"}:
        return None
    try:
        file = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
        file.no_truncation()
        file.no_padding()
        ours = tokenizer.private_backend()
        single, pair = (_template(file, texts) != _template(ours, texts) for texts in (["a"], ["a", "a"]))
    except Exception:
        return None
    stages = {"normalizer": "normalizer", "pre-tokenizer": "pre_tokenizer", "model": "model"}
    differences = [
        name for name, stage in stages.items() if _state(getattr(file, stage)) != _state(getattr(ours, stage))
    ]
    if "model" not in differences:
        file.model = ours.model  # One copy of the vocabulary is enough.
    if file.get_added_tokens_decoder() != ours.get_added_tokens_decoder():
        differences.append("added tokens")
    by_word = differences == ["model"] and {"type": "WhitespaceSplit"} in tokenizer.stage_config("pre_tokenizer")
    return _File(file, tuple(differences), (single, pair), by_word) if differences or single or pair else None


def _template(backend: tokenizers.Tokenizer, texts: list[str]) -> list[int]:
    encoding = backend.encode(*texts)
    return [one for one, inserted in zip(encoding.ids, encoding.special_tokens_mask, strict=True) if inserted]


def _state(stage: Any) -> object:
    def essentials(settings: dict[str, Any]) -> dict[str, Any]:
        if "type" not in settings:
            return settings
        return {name: value or None for name, value in settings.items() if name not in _NO_EFFECT_ON_IDS}

    return None if stage is None else json.loads(stage.__getstate__(), object_hook=essentials)


@cache
def _versions() -> str:
    return ", ".join(f"{library} {version(library)}" for library in ("transformers", "tokenizers"))
