"""A tokenizer taken apart into everything that bears on its output. The fingerprint and Compare both read this."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from tokenloupe.core.model_facts import EMBEDDER
from tokenloupe.core.templates import Template, read_template
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.tokenizers_internals import added_token_state, state
from tokenloupe.core.wording import count, quoted, visible
from tokenloupe.loading.files import CONFIGS, SIDE_FILES, read_folder

Effect = Literal["ids", "chat", "settings", "roles", "decoding"]
"""What a part can change: any call's IDs; a conversation's; truncation, padding or type IDs; which token code
gets when it asks for the EOS or the mask; or decoded text."""

_ROLES = {role: f"{role}_token" for role in ("bos", "eos", "unk", "cls", "sep", "mask")}
_EMBEDDER_LIMIT = f"Length limit in {EMBEDDER}"
_NOT_SETTINGS = ("name_or_path", "is_local", "local_files_only", "backend", "model_max_length")


@dataclass(frozen=True)
class Part:
    lines: tuple[str, ...]
    """For people to read."""
    digest: str
    effect: Effect = "ids"


def read_parts(tokenizer: LoadedTokenizer) -> dict[str, Part]:
    """Use as `tokenizer.derived(read_parts)`."""
    single, pair = read_template(tokenizer, pair=False), read_template(tokenizer, pair=True)
    added = [(number, added_token_state(token)) for number, token in tokenizer.added_tokens.items()]
    pad = tokenizer.special_token("pad")
    return {
        **(_rust_stages(tokenizer) if tokenizer.has_backend else _python_stages(tokenizer)),
        "Vocabulary": _part([count(tokenizer.size, "entry", "entries")], sorted(tokenizer.vocabulary().items())),
        "Added tokens": _part([count(len(added), "token")], added),
        "Template for a text": _template_part(single),
        "Template for a pair": _template_part(pair),
        **_chat_parts(tokenizer),
        "Typed special tokens": _part(["split like other text" if tokenizer.splits_special_tokens else "recognised"]),
        "Token type IDs": _part([_type_ids(pair)], (single.type_ids, pair.type_ids), "settings"),
        "Length limit": _part([f"{tokenizer.max_length:,}" if tokenizer.max_length else "none"], effect="settings"),
        **_embedder_parts(tokenizer),
        "Truncation side": _part([tokenizer.truncation_side], effect="settings"),
        "Padding side": _part([tokenizer.padding_side], effect="settings"),
        "Pad token": _part(["none" if pad is None else f"{pad} (ID {tokenizer.special_id('pad')})"], effect="settings"),
        **{name: _role_part(tokenizer, role) for role, name in _ROLES.items()},
    }


def fingerprint(tokenizer: LoadedTokenizer) -> str:
    """Equal fingerprints mean equal IDs for every text and conversation.

    Names, paths, decoders and the length at which another library cuts play no part. Neither does a token's role,
    unless a template writes that token.
    """
    parts = tokenizer.derived(read_parts)
    covered = [(name, part.digest) for name, part in parts.items() if part.effect not in ("roles", "decoding")]
    return _digest([one for one in covered if one[0] != _EMBEDDER_LIMIT])[:16]


def describe_stages(tokenizer: LoadedTokenizer) -> dict[str, tuple[str, ...]]:
    """Each stage's steps in order, for people to read."""
    lines = {name: part.lines for name, part in tokenizer.derived(read_parts).items()}
    if not tokenizer.has_backend:
        return {"Model": lines["Model"]}
    return {
        "Normalizer": lines["Normalizer"],
        "Pre-tokenizer": lines["Pre-tokenizer"],
        "Model": lines["Model"] + lines.get("Merges", ()),
        "Post-processor": tuple(step["type"] for step in tokenizer.stage_config("post_processor")) or ("none",),
        "Decoder": lines["Decoder"],
    }


def describe_step(step: Mapping[str, Any]) -> str:
    """For example `Metaspace(replacement="▁", split=True)`."""
    settings = {name: value for name, value in step.items() if name != "type" and value is not None}
    if charsmap := settings.get("precompiled_charsmap"):
        return f"Precompiled(SentencePiece's character map {_digest(charsmap)[:6]})"
    if isinstance(pattern := settings.get("pattern"), dict):
        settings["pattern"] = next(iter(pattern.values()))
    written = [f'{name}="{value}"' if isinstance(value, str) else f"{name}={value}" for name, value in settings.items()]
    return visible(f"{step['type']}({', '.join(written)})" if written else step["type"])


def _rust_stages(tokenizer: LoadedTokenizer) -> dict[str, Part]:
    def stage(steps: list[Any], effect: Effect = "ids") -> Part:
        without_offsets = [{name: value for name, value in step.items() if name != "trim_offsets"} for step in steps]
        return _part([describe_step(step) for step in without_offsets] or ["none"], without_offsets, effect)

    model = state(tokenizer.model)
    entries, merges = model.pop("vocab"), model.pop("merges", None)
    # Files say "off" in three ways: with null, false and "". Only an ID of 0 means something.
    settings = {name: value for name, value in model.items() if value or name == "unk_id"}
    stages = {
        "Normalizer": stage(tokenizer.stage_config("normalizer")),
        "Pre-tokenizer": stage(tokenizer.stage_config("pre_tokenizer")),
        "Model": stage([settings]),
        "Decoder": stage(tokenizer.stage_config("decoder"), "decoding"),
    }
    if merges is not None:
        stages["Merges"] = _part([count(len(merges), "merge")], merges)
    if isinstance(entries, list):
        stages["Scores"] = _part([count(len(entries), "score")], entries)
    return stages


def _python_stages(tokenizer: LoadedTokenizer) -> dict[str, Part]:
    """Its rules are code, so its class, its settings and the bytes of its files stand for them."""
    folder = tokenizer.origin.folder
    settings = {
        name: value
        for name, value in sorted(tokenizer.class_arguments.items())
        if isinstance(value, str | int | float) and name not in _NOT_SETTINGS
    }
    files = read_folder(folder) if folder else {}
    contents = [
        hashlib.sha256(content).hexdigest() for name, content in files.items() if name not in (*CONFIGS, *SIDE_FILES)
    ]
    step = {"type": tokenizer.class_name} | {name: value for name, value in settings.items() if "chat" not in name}
    return {"Model": _part([describe_step(step)], (step, contents))}


def _embedder_parts(tokenizer: LoadedTokenizer) -> dict[str, Part]:
    """What sentence-transformers does, where that is not what the tokenizer does alone."""
    parts = {}
    if prompt := tokenizer.facts.default_prompt:
        parts["Default prompt"] = _part([quoted(prompt, 120)], prompt)
    for limit in tokenizer.facts.limits:
        if limit.used_by == EMBEDDER and limit.tokens != tokenizer.max_length:
            parts[_EMBEDDER_LIMIT] = _part([f"{limit.tokens:,}"], effect="settings")
    return parts


def _chat_parts(tokenizer: LoadedTokenizer) -> dict[str, Part]:
    parts = {"Chat template": _chat_part(tokenizer, tokenizer.chat_template)} if tokenizer.chat_template else {}
    if other := tokenizer.facts.processor_template:
        parts["Processor's chat template"] = _chat_part(tokenizer, other.source)
    return parts


def _chat_part(tokenizer: LoadedTokenizer, template: object) -> Part:
    """The template, and the special tokens that it writes by their role, such as `eos_token`."""
    source = json.dumps(template, sort_keys=True)
    used = {role: token for role, token in tokenizer.special_tokens_map.items() if role in source}
    lines = [f"template {_digest(source)[:6]}", *(visible(f"{role}={token}") for role, token in sorted(used.items()))]
    return _part(lines, (source, used), "chat")


def _role_part(tokenizer: LoadedTokenizer, role: str) -> Part:
    token = tokenizer.special_token(role)
    return _part(["none" if token is None else visible(str(token))], effect="roles")


def _template_part(template: Template) -> Part:
    return _part([str(template)], (template.ids, template.tokens))


def _type_ids(pair: Template) -> str:
    return "not returned" if pair.type_ids is None else f"{' '.join(map(str, pair.type_ids))} for a pair"


def _part(lines: list[str], content: object = None, effect: Effect = "ids") -> Part:
    return Part(tuple(lines), _digest(lines if content is None else content), effect)


def _digest(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
