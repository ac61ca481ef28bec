"""What each kind of bare vocabulary file means, when no configuration says."""

import json
from dataclasses import replace
from typing import Any

from tokenizers import decoders, normalizers, pre_tokenizers, processors

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.tokenizers_internals import state
from tokenloupe.core.wording import listing
from tokenloupe.loading.draft import Draft
from tokenloupe.loading.files import ACCEPTED, TOKENIZER_CONFIG, Files
from tokenloupe.loading.options import ROLES, LoadOptions
from tokenloupe.loading.parsing import find, parse_bpe, parse_pipeline, read_config
from tokenloupe.loading.rank_families import rank_file_draft, tekken_draft
from tokenloupe.loading.sentencepiece_model import sentencepiece_draft
from tokenloupe.loading.word_lists import find_id_list, parse_word_list, renumber


def read_bare(name: str, files: Files, options: LoadOptions) -> Draft:
    if found := find(files, "pipeline"):
        draft = pipeline_draft(found, files[found])
    elif found := find(files, "tekken"):
        draft = tekken_draft(found, files[found])
    elif found := find(files, "ranks"):
        draft = rank_file_draft(found, files[found], options.pattern, read_config(files, TOKENIZER_CONFIG))
    elif found := find(files, "SentencePiece"):
        draft = sentencepiece_draft(found, files[found])
    elif find(files, "merges") or find(files, "BPE vocabulary"):
        draft = bpe_draft(files)
    elif found := find(files, "word list"):
        draft = wordpiece_draft(found, parse_word_list(found, files[found]))
        options = _as_bert(draft, options)
    else:
        held = f"It has only {listing(list(files))}. " if files else ""
        raise TokenloupeError(f"{name} has no vocabulary.", f"{held}It needs {ACCEPTED}.")
    draft.apply(options)
    return draft


def pipeline_draft(name: str, content: bytes) -> Draft:
    """The file names no roles for its special tokens, so they are read off its stages and their spellings."""
    backend = parse_pipeline(name, content)
    draft = Draft(name, json.loads(backend.to_str()))
    model = draft.pipeline["model"]
    unknown = model.get("unk_token") if model.get("unk_id") is None else backend.id_to_token(model["unk_id"])
    # Naming a token that the file has not marked as special would change how text that spells it is split.
    special = {token.content for token in backend.get_added_tokens_decoder().values() if token.special}
    named = {"unk_token": unknown, "pad_token": (backend.padding or {}).get("pad_token")}
    named["bos_token"] = next((token for token in ("<s>", "<|begin_of_text|>", "<bos>") if token in special), None)
    ends = ("</s>", "<|endoftext|>", "<|end_of_text|>", "<eos>")
    named["eos_token"] = next((token for token in ends if token in special), None)
    draft.config |= {role: token for role, token in named.items() if token in special}
    inserted = _inserted_tokens(draft.steps("post_processor"))
    draft.name_usual_tokens("unk_token", "pad_token", "mask_token", among=special)
    draft.name_usual_tokens("cls_token", "sep_token", among=special & inserted)
    if {"[CLS]", "[SEP]"} <= inserted and "merges" not in model:
        draft.apply(LoadOptions(need_token_type_id=True))
    return draft


def wordpiece_draft(name: str, vocabulary: dict[str, int]) -> Draft:
    model = {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##"}
    pipeline = {
        "normalizer": state(normalizers.BertNormalizer(lowercase=True)),
        "pre_tokenizer": state(pre_tokenizers.BertPreTokenizer()),
        "decoder": state(decoders.WordPiece()),
        "model": model | {"max_input_chars_per_word": 100, "vocab": vocabulary},
    }
    draft = Draft(name, pipeline)
    draft.name_usual_tokens("unk_token", "pad_token", "mask_token")
    return draft


def bpe_draft(files: Files) -> Draft:
    """RoBERTa's pipeline if the vocabulary has its first and last tokens, or else GPT-2's."""
    draft = bpe_files_draft(files)
    # SKEP's RoBERTa spells them as BERT does.
    first, last = ("[CLS]", "[SEP]") if find_id_list(files) and "[CLS]" in draft.ids else ("<s>", "</s>")
    if first in draft.ids and last in draft.ids:
        ends = processors.RobertaProcessing((last, draft.ids[last]), (first, draft.ids[first]), True, False)
        draft.set_steps("post_processor", [state(ends)])
        draft.config |= {"bos_token": first, "cls_token": first, "eos_token": last, "sep_token": last}
    elif "<|endoftext|>" in draft.ids:
        draft.config |= dict.fromkeys(("bos_token", "eos_token", "unk_token"), "<|endoftext|>")
    return draft


def bpe_files_draft(files: Files) -> Draft:
    """Read a BPE vocabulary and its merges. A list of IDs beside them decides the IDs."""
    vocabulary, merges = parse_bpe(files)
    if id_list := find_id_list(files):
        vocabulary = renumber(vocabulary, id_list, files[id_list])
    return byte_level_draft(str(find(files, "BPE vocabulary")), vocabulary, merges)


def byte_level_draft(name: str, vocabulary: dict[str, int], merges: list[Any]) -> Draft:
    if marker := next((mark for mark in ("</w>", "▁") if any(mark in entry for entry in vocabulary)), None):
        raise TokenloupeError(
            f"{name} marks words with {marker}, so it is not byte-level BPE, and it does not say how text is split.",
            "Load its tokenizer.json or its saved folder instead.",
        )
    pipeline = {
        "pre_tokenizer": state(pre_tokenizers.ByteLevel(add_prefix_space=False)),
        "decoder": state(decoders.ByteLevel()),
        "model": {"type": "BPE", "vocab": vocabulary, "merges": merges},
    }
    draft = Draft(name, pipeline)
    draft.name_usual_tokens("unk_token", "pad_token", "mask_token")
    return draft


def _as_bert(draft: Draft, options: LoadOptions) -> LoadOptions:
    draft.name_usual_tokens(*ROLES)
    usual = {role: draft.config[role] for role in ("unk_token", "cls_token", "sep_token") if role in draft.config}
    return replace(LoadOptions(need_token_type_id=True, **usual), **options.given())


def _inserted_tokens(steps: list[Any]) -> set[str]:
    templated = {token for step in steps for token in step.get("special_tokens", ())}
    return templated | {step[end][0] for step in steps for end in ("cls", "sep") if end in step}
