"""Does tokenizer.json give the same IDs as AutoTokenizer?

Servers in other languages run that file as it is. Many of transformers' classes take only its vocabulary, and set up
the stages in their own way. So this module builds the file's tokenizer too, as cheaply as it can, and compares the two.
"""

import json
import re
from array import array
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby
from operator import itemgetter
from typing import Any, Self

import tokenizers

from tokenloupe.core.affixes import common_prefix
from tokenloupe.core.backends import STAGES, BackendParts
from tokenloupe.core.cutting import cutting_is_exact
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.inputs import Sample, Source
from tokenloupe.core.rows import Segment
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.tokenizers_internals import state, state_json
from tokenloupe.core.versions import named_versions
from tokenloupe.core.wording import differing_parts, listing, quoted
from tokenloupe.encoding import encode
from tokenloupe.encoding.backends import run_backend, shared_backend
from tokenloupe.encoding.incremental import cut_after, cut_before, first_failing
from tokenloupe.encoding.result import Encoded
from tokenloupe.findings.finding import Finding, Rule
from tokenloupe.findings.places import token_places, where
from tokenloupe.findings.probes import TEXTS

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
_LONG_TEXT = 500
_CHARACTERS_SHOWN = 80
# Past this, finding a text's own pieces costs more than building the file's whole model once.
_CHARACTERS_FOR_A_SMALL_MODEL = 20_000


@dataclass(frozen=True)
class FileScores:
    """The file's scores for a Unigram model's pieces, which spare us a second copy of that model.

    XLM-R's tokenizer.json and its class differ only in the last digit of some scores. Building all 250,000 pieces again
    would hold the GIL for a second. Only the pieces that occur in a word can split it, so a model of those is enough.
    """

    scores: "array[float]"
    """The score of each ID."""
    longest: Mapping[str, int]
    """The length of the longest piece that starts with each character."""
    unknown_id: int
    rarest_id: int
    """The score of an unknown character is derived from the lowest score in the model."""

    @classmethod
    def of(cls, file: Mapping[str, Any], ours: Mapping[str, Any]) -> Self | None:
        """Compare two Unigram models as tokenizer.json holds them. Return None if more than their scores differs."""
        pieces, scores = zip(*file["vocab"], strict=True)
        is_plain = not file["byte_fallback"] and not ours["byte_fallback"] and file["unk_id"] is not None
        if not is_plain or file["unk_id"] != ours["unk_id"] or pieces != tuple(piece for piece, _ in ours["vocab"]):
            return None
        longest = {piece[:1]: len(piece) for piece in sorted(pieces, key=len)}
        return cls(array("d", scores), longest, file["unk_id"], scores.index(min(scores)))

    def model_for(self, words: Iterable[str], ours: Any) -> Any:
        """Build a small model that splits these words as the file's does. Its pieces get other IDs than in `ours`."""
        parts = {
            word[start:end]
            for word in set(words)
            for start, first in enumerate(word)
            for end in range(start + 1, min(start + self.longest.get(first, 0), len(word)) + 1)
        }
        found = {self.rarest_id, *map(ours.token_to_id, parts)} - {None, self.unknown_id}
        return self._model([self.unknown_id, *found], ours)

    def whole_model(self, ours: Any) -> Any:
        return self._model(range(len(self.scores)), ours)

    def _model(self, ids: Sequence[int], ours: Any) -> Any:
        vocabulary = [(ours.id_to_token(number), self.scores[number]) for number in ids]
        return tokenizers.models.Unigram(vocabulary, unk_id=ids.index(self.unknown_id))


@dataclass(frozen=True)
class FileVariant:
    """The tokenizer that tokenizer.json describes, where it is not the one that AutoTokenizer built."""

    parts: BackendParts
    """The file's stages and model. The model is None if it is the same as AutoTokenizer's."""
    differences: tuple[str, ...]
    """The stages before the post-processor that are not set up like AutoTokenizer's."""
    template_differs: tuple[bool, bool]
    """Whether other special tokens are inserted: first for a single text, and then for a pair."""
    scores: FileScores | None = None
    """These stand in for a large Unigram model that differs from AutoTokenizer's only in its scores."""

    def backend(self, tokenizer: LoadedTokenizer, *, split_special_tokens: bool) -> tokenizers.Tokenizer:
        model = tokenizer.model if self.parts.model is None else None
        if self.scores:
            model = self.scores.whole_model(tokenizer.model)
        return self.parts.assemble(split_special_tokens=split_special_tokens, model=model)


def read_file_variant(tokenizer: LoadedTokenizer) -> FileVariant | None:
    """Return the file's tokenizer, or None if there is none or it agrees. Call it through `tokenizer.derived`."""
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
    """Read the file without its vocabulary, if its BPE model has the same settings as AutoTokenizer's.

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
    """Return the settings of a stage that bear on IDs, with null, false and "" all read as off."""

    def essentials(settings: dict[str, Any]) -> dict[str, Any]:
        if "type" not in settings:
            return settings
        return {name: value or None for name, value in settings.items() if name not in _NO_EFFECT_ON_IDS}

    return None if stage is None else json.loads(state_json(stage), object_hook=essentials)


def file_disagrees(tokenizer: LoadedTokenizer, encoded: Encoded) -> Finding | None:
    file = tokenizer.derived(read_file_variant)
    if file is None or (encoded.chat and encoded.chat.breaks):
        return None
    comparison = _Comparison(encoded, file)
    for segment in encoded.segments:
        sample = encoded.call_texts.samples[segment.sample]
        templates_differ = encoded.settings.add_special_tokens and file.template_differs[len(sample) - 1]
        try:
            index = comparison.first_difference(segment) if file.differences else None
            if index is None and not templates_differ:
                continue
            ours, theirs = comparison.ids_to_show(segment, sample, index)
        except TokenloupeError:  # A file that cannot encode this text has no IDs to compare.
            return None
        places = token_places([(segment, index)] if index is not None and index < len(segment.input_ids) else [])
        stages = listing([*file.differences, "post-processor"] if templates_differ else file.differences)
        is_rounding = tokenizer.algorithm == "Unigram" and file.differences == ("model",)
        rounding = "Scores that differ in their last digit can break a tie the other way. " if is_rounding else ""
        return Finding(
            "file-disagrees",
            "The checkpoint's tokenizer.json gives other IDs than AutoTokenizer.",
            f"AutoTokenizer gives {ours} and the file gives {theirs}; they part {where(encoded, places)}. "
            f"{tokenizer.class_name} sets up its own {stages} ({named_versions()}). {rounding}"
            "Use the same loader, and the same versions, for training and for serving.",
            places,
            severity="note" if encoded.chat else "warning",
        )
    return None


def file_disagrees_in_checkpoint(tokenizer: LoadedTokenizer) -> Finding | None:
    if tokenizer.derived(read_file_variant) is None:
        return None
    added = [f"a {token.content} b" for token in list(tokenizer.added_tokens.values())[:100]]
    for texts in [*((text,) for text in (*TEXTS, *added)), ("a", "b")]:
        with suppress(TokenloupeError):
            if finding := file_disagrees(tokenizer, encode(tokenizer, *texts)):
                example = " with ".join(map(quoted, texts))
                return replace(finding, detail=f"For {example}, {finding.detail}", places=())
    return None


class _Comparison:
    """The two tokenizers, under the settings of one call."""

    def __init__(self, encoded: Encoded, file: FileVariant) -> None:
        self.settings, self.file = encoded.settings, file
        is_short = sum(len(segment.text) for segment in encoded.segments) <= _CHARACTERS_FOR_A_SMALL_MODEL
        self.scores = file.scores if is_short else None
        self.ours = encoded.tokenizer
        self.theirs = self.ours if self.scores else self.ours.derived(_as_the_file_has_it)

    def first_difference(self, segment: Segment) -> int | None:
        """Return the index of the first token that the file does not give, or None if it gives them all."""
        start, first, source = 0, 0, segment.source
        if self._can_cut(segment):
            part = first_failing(segment, "file", lambda begin, end: self._agree(segment.text[begin:end]))
            if part is None:
                return None
            start, source = part[0], segment.text[slice(*part)]
            first = bisect_right(segment.spans or (), start, key=lambda span: span[1]) if start else 0
        ours = self._our_ids(source) if source is not segment.source else list(segment.input_ids)
        theirs = self._file_ids(source)
        return None if ours == theirs else first + common_prefix(ours, theirs)

    def ids_to_show(self, segment: Segment, sample: Sample, index: int | None) -> tuple[str, str]:
        """Return both tokenizers' IDs for a message: of the whole input or, if that is long, of the differing words."""
        shown: Source | Sample = sample if len(sample) == 2 else sample[0]
        special = self.settings.add_special_tokens
        if self._can_cut(segment) and segment.spans and index is not None:
            at = segment.spans[min(index, len(segment.spans) - 1)][0]
            shown = segment.text[cut_before(segment.text, at) : cut_after(segment.text, at + _CHARACTERS_SHOWN)]
            special = False
        return differing_parts(self._our_ids(shown, special), self._file_ids(shown, special))

    def _can_cut(self, segment: Segment) -> bool:
        is_long = isinstance(segment.source, str) and len(segment.source) > _LONG_TEXT
        return is_long and self.ours.derived(cutting_is_exact) and self.theirs.derived(cutting_is_exact)

    def _agree(self, text: str) -> bool:
        return self._our_ids(text) == self._file_ids(text)

    def _our_ids(self, source: Source | Sample, special: bool = False) -> list[int]:
        return list(self._encode(self._backend(self.ours), source, special).ids)

    def _file_ids(self, source: Source | Sample, special: bool = False) -> list[int]:
        whole = self._backend(self.theirs)
        encoding = self._encode(whole, source, special)
        if self.scores is None:
            return list(encoding.ids)
        # `whole` is AutoTokenizer's, but its pieces spell the words that the file's model would get.
        by_word = groupby(zip(encoding.word_ids, encoding.tokens, strict=True), key=itemgetter(0))
        model = self.scores.model_for(("".join(piece for _, piece in pieces) for _, pieces in by_word), whole.model)
        small = self.file.parts.assemble(split_special_tokens=whole.encode_special_tokens, model=model)
        encoding = self._encode(small, source, special)
        return [
            number if is_inserted else whole.token_to_id(small.id_to_token(number))
            for number, is_inserted in zip(encoding.ids, encoding.special_tokens_mask, strict=True)
        ]

    def _backend(self, tokenizer: LoadedTokenizer) -> tokenizers.Tokenizer:
        return shared_backend(tokenizer, self.settings.split_special_tokens)

    def _encode(self, backend: tokenizers.Tokenizer, source: Source | Sample, special: bool) -> tokenizers.Encoding:
        is_words = self.settings.is_split_into_words
        return run_backend(self.ours, backend, [source], is_pretokenized=is_words, add_special_tokens=special)[0]


def _as_the_file_has_it(tokenizer: LoadedTokenizer) -> LoadedTokenizer:
    file = tokenizer.derived(read_file_variant)
    assert file is not None
    return tokenizer.with_backend(file.backend(tokenizer, split_special_tokens=False))


def file_fixes_length(tokenizer: LoadedTokenizer) -> Finding | None:
    cut, padded = tokenizer.facts.file_truncation, tokenizer.facts.file_padding
    effects = [f"cuts every text to {cut:,} tokens"] if cut else []
    if padded:
        effects.append("pads a batch to its longest row" if padded == "longest" else f"pads every text to {padded:,}")
    if not effects:
        return None
    example = f"a text of {cut + 1:,} tokens loses its last" if cut else f"{quoted('Hello')} can come back with padding"
    return Finding(
        "file-fixes-length",
        f"tokenizer.json {listing(effects)}.",
        f"Runtimes that read the file obey that and transformers does not, so only there {example}. Set truncation and "
        "padding to null in the file, or call no_truncation() and no_padding() after loading it.",
    )


RULES = {
    "file-disagrees": Rule(
        "warning", "tokenizer.json gives other IDs", on_text=file_disagrees, on_checkpoint=file_disagrees_in_checkpoint
    ),
    "file-fixes-length": Rule("warning", "tokenizer.json cuts or pads", on_checkpoint=file_fixes_length),
}
