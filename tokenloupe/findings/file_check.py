"""Does tokenizer.json, which other runtimes read as it is, agree with the tokenizer that AutoTokenizer built?"""

from collections.abc import Sequence
from functools import cache
from importlib.metadata import version

import tokenizers

from tokenloupe.core.rows import Segment
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import differing_parts, listing
from tokenloupe.encoding.result import Encoded
from tokenloupe.findings.file_variant import read_file_variant
from tokenloupe.findings.finding import Finding
from tokenloupe.findings.places import token_places, where

_LONG_TEXT = 5_000


def file_disagrees(tokenizer: LoadedTokenizer, encoded: Encoded) -> Finding | None:
    file = tokenizer.derived(read_file_variant)
    if file is None:
        return None
    settings, special = encoded.settings, encoded.settings.add_special_tokens
    ours = tokenizer.private_backend(split_special_tokens=settings.split_special_tokens)
    theirs = file.backend(tokenizer, split_special_tokens=bool(settings.split_special_tokens))

    # If only the model differs, and it gets one word at a time, a long text's distinct words tell.
    splits_at_spaces = {"type": "WhitespaceSplit"} in tokenizer.stage_config("pre_tokenizer")
    is_word_by_word = file.differences == ("model",) and splits_at_spaces

    def ids(backend: tokenizers.Tokenizer, source: object, special: bool) -> list[int]:
        arguments = {"is_pretokenized": settings.is_split_into_words, "add_special_tokens": special}
        return list(backend.encode_batch_fast([source], **arguments)[0].ids)

    def file_ids(segment: Segment) -> Sequence[int]:
        if not file.differences:
            return segment.input_ids
        if is_word_by_word and isinstance(segment.source, str) and len(segment.source) > _LONG_TEXT:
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
        stages = listing([*file.differences, "post-processor"] if templates_differ else file.differences)
        is_rounding = tokenizer.algorithm == "Unigram" and file.differences == ("model",)
        rounding = "Scores that differ in their last digit can break a tie the other way. " if is_rounding else ""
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


@cache
def _versions() -> str:
    return ", ".join(f"{library} {version(library)}" for library in ("transformers", "tokenizers"))
