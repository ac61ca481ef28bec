"""What sentence-transformers does to a text beyond calling the tokenizer: it may prompt, lower-case and cut it."""

from dataclasses import replace
from typing import Any

from tokenizers import normalizers

from tokenloupe.core.inputs import check_text
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.loading.files import EMBEDDER_CONFIG, SENTENCE_CONFIG
from tokenloupe.loading.model_config import read_json


def as_embedder(tokenizer: LoadedTokenizer) -> LoadedTokenizer:
    """Follow the checkpoint's default prompt and lower-casing. This changes the backend of a newly loaded tokenizer."""
    origin = tokenizer.origin
    prompt = _default_prompt(read_json(origin.folder, EMBEDDER_CONFIG))
    check_text(prompt, f"the default prompt in {EMBEDDER_CONFIG}")
    lowers = _needs_lowering(tokenizer)
    if lowers:
        # The library puts its step before the tokenizer's own, so typed special tokens keep their capitals.
        own = [] if tokenizer.normalizer is None else [tokenizer.normalizer]
        tokenizer.backend.normalizer = normalizers.Sequence([normalizers.Lowercase(), *own])
    facts = replace(tokenizer.facts, default_prompt=prompt, embedder_lowers=lowers)
    return replace(tokenizer, origin=replace(origin, needs_lowering=lowers), facts=facts)


def _default_prompt(config: dict[str, Any]) -> str:
    prompts, name = config.get("prompts"), config.get("default_prompt_name")
    prompt = prompts.get(name) if isinstance(prompts, dict) and isinstance(name, str) else None
    return prompt if isinstance(prompt, str) else ""


def _needs_lowering(tokenizer: LoadedTokenizer) -> bool:
    """The user's own do_lower_case comes first, and a folder that we converted has its casing settled already."""
    origin = tokenizer.origin
    if origin.is_converted or "do_lower_case" in origin.options or not tokenizer.has_backend:
        return False
    return bool(read_json(origin.folder, SENTENCE_CONFIG).get("do_lower_case")) and not tokenizer.lowers_text
