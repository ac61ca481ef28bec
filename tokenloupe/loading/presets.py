"""PaddleNLP's SKEP and BigBird tokenizers, assembled from their vocabulary files."""

import json
from dataclasses import replace
from typing import Any

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.wording import listing
from tokenloupe.loading.draft import Draft
from tokenloupe.loading.files import Files
from tokenloupe.loading.formats import byte_level_draft, wordpiece_draft
from tokenloupe.loading.options import LoadOptions
from tokenloupe.loading.parsing import find, parse_bpe, parse_pipeline, parse_word_list
from tokenloupe.loading.sentencepiece_model import sentencepiece_draft

_ENDS = LoadOptions(cls_token="[CLS]", sep_token="[SEP]", need_token_type_id=True)
_DEFAULTS = {
    "skep": replace(_ENDS, unk_token="[UNK]", do_lower_case=True),
    "skep-roberta": replace(_ENDS, need_token_type_id=False, add_two_sep_token_inter=True),
    "bigbird": replace(_ENDS, mask_token="[MASK]"),
}
_NEEDS = {
    "skep": "a WordPiece vocab.txt",
    "skep-roberta": "a vocab.json with merges.txt, or an encoder.json with vocab.bpe",
    "bigbird": "a SentencePiece .model or .spm",
}

# Unlike BERT's, SKEP's basic tokenizer makes a word of every symbol, and of these seven letters and digits.
_SYMBOLS = {"type": "Split", "pattern": {"Regex": r"[\p{S}²µºØŋƱ〇]"}, "behavior": "Isolated", "invert": False}
# It lower-cases with Python, which writes a sigma at the end of a word as ς.
_FINAL_SIGMA = {"type": "Replace", "pattern": {"Regex": r"(?<=\p{Cased})Σ(?!\p{Cased})"}, "content": "ς"}


def read_preset(name: str, files: Files, options: LoadOptions) -> Draft:
    preset = str(options.preset)
    options = replace(_DEFAULTS[preset], **options.given())
    if preset == "skep":
        draft = _skep(files, lowercase=bool(options.do_lower_case))
    else:
        draft = _skep_roberta(files) if preset == "skep-roberta" else _bigbird(files)
    if draft is None:
        raise TokenloupeError(
            f"The preset {preset} needs {_NEEDS[preset]}, and {name} has {listing(list(files)) or 'no such file'}. "
            "Give the right files, or choose another preset."
        )
    draft.apply(options)
    return draft


def _skep(files: Files, *, lowercase: bool) -> Draft | None:
    if name := find(files, "word list"):
        draft = wordpiece_draft(name, parse_word_list(name, files[name]))
    elif (pipeline := _pipeline(files)) and pipeline["model"]["type"] == "WordPiece":
        draft = wordpiece_draft(str(find(files, "pipeline")), pipeline["model"]["vocab"])
    else:
        return None
    draft.set_steps("pre_tokenizer", [*draft.steps("pre_tokenizer"), _SYMBOLS])
    if lowercase:
        draft.set_steps("normalizer", [_FINAL_SIGMA, *draft.steps("normalizer")])
    return draft


def _skep_roberta(files: Files) -> Draft | None:
    if find(files, "BPE vocabulary") or find(files, "merges"):
        return byte_level_draft(str(find(files, "BPE vocabulary")), *parse_bpe(files))
    if (pipeline := _pipeline(files)) and pipeline["model"]["type"] == "BPE":
        added = {token["content"]: token["id"] for token in pipeline["added_tokens"]}
        model = pipeline["model"]
        return byte_level_draft(str(find(files, "pipeline")), model["vocab"] | added, model["merges"])
    return None


def _bigbird(files: Files) -> Draft | None:
    name = find(files, "SentencePiece")
    return sentencepiece_draft(name, files[name]) if name else None


def _pipeline(files: Files) -> dict[str, Any] | None:
    """Newer checkpoints keep their vocabulary in tokenizer.json alone."""
    name = find(files, "pipeline")
    return json.loads(parse_pipeline(name, files[name]).to_str()) if name else None
