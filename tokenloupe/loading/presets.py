"""PaddleNLP's SKEP and BigBird tokenizers, assembled from their vocabulary files."""

import json
from dataclasses import replace
from typing import Any

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.wording import listing, quoted
from tokenloupe.loading.draft import USUAL_TOKENS, Draft
from tokenloupe.loading.files import PIPELINE, TOKENIZER_CONFIG, Files
from tokenloupe.loading.formats import bpe_files_draft, byte_level_draft, wordpiece_draft
from tokenloupe.loading.options import LoadOptions
from tokenloupe.loading.parsing import find, parse_pipeline, read_config
from tokenloupe.loading.sentencepiece_model import sentencepiece_draft
from tokenloupe.loading.word_lists import parse_word_list

_ENDS = LoadOptions(cls_token="[CLS]", sep_token="[SEP]", need_token_type_id=True)
_DEFAULTS = {
    "skep": replace(_ENDS, unk_token="[UNK]", do_lower_case=True),
    "skep-roberta": replace(_ENDS, need_token_type_id=False, add_two_sep_token_inter=True),
    "bigbird": replace(_ENDS, mask_token="[MASK]"),
}
_NEEDS = {
    "skep": "a WordPiece vocab.txt",
    "skep-roberta": "an encoder.json with vocab.bpe and vocab.txt, or a vocab.json with merges.txt",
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
            f"{name} cannot be loaded.",
            f"The preset {preset} needs {_NEEDS[preset]}, and was given {listing(list(files)) or 'no such file'}. "
            "Give the right files, or choose another preset.",
        )
    if preset == "skep-roberta" and draft.ids.keys().isdisjoint([options.cls_token, *USUAL_TOKENS["cls_token"]]):
        raise TokenloupeError(
            f"{draft.source} has no {quoted(str(options.cls_token))}.",
            "SKEP's RoBERTa keeps its special tokens and the model's IDs in a third file, vocab.txt. Give the three "
            "files together.",
        )
    draft.apply(options)
    return draft


def check_needs_no_preset(name: str, files: Files) -> None:
    """Refuse a folder that PaddleNLP saved for SKEP, because transformers has no such class."""
    if PIPELINE not in files and read_config(files, TOKENIZER_CONFIG).get("tokenizer_class") == "SkepTokenizer":
        preset = "skep-roberta" if find(files, "merges") else "skep"
        raise TokenloupeError(
            f"{name} is for PaddleNLP's SkepTokenizer, which transformers does not have.", f"Use the preset {preset}."
        )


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
        return bpe_files_draft(files)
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
