"""Make a tokenizer from files and options.

Whatever the files were, the result is loaded by AutoTokenizer from a folder, so a snippet can do the same.
"""

import inspect
import json
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.tokenizer import LoadedTokenizer, Origin
from tokenloupe.core.wording import quoted
from tokenloupe.loading.draft import Draft, check_entry
from tokenloupe.loading.files import (
    CONFIGS,
    GENERATION_CONFIG,
    MODEL_CONFIG,
    PIPELINE,
    SENTENCE_CONFIG,
    TOKENIZER_CONFIG,
    Files,
)
from tokenloupe.loading.formats import read_bare
from tokenloupe.loading.options import LoadOptions
from tokenloupe.loading.parsing import kind_of, parse_bpe, parse_json, parse_pipeline, parse_text
from tokenloupe.loading.presets import read_preset
from tokenloupe.loading.pretrained import load_pretrained
from tokenloupe.loading.sentencepiece_model import parse_sentencepiece

Place = Callable[[Files], Path]
"""Writes files to a folder of their own."""


def assemble(name: str, files: Files, options: LoadOptions, place: Place, home: Path | None = None) -> LoadedTokenizer:
    """`home` is the folder that the files were read from, if there is one."""
    if options.preset:
        return _load_draft(f"{name} ({options.preset})", read_preset(name, files, options), files, place)
    if not _is_saved_folder(files):
        return _load_draft(name, read_bare(name, files, _with_stated_casing(files, options)), files, place)
    cleaned = _cleaned(files)
    folder = home if home and cleaned == files else place(cleaned)
    try:
        plain = _load_folder(name, folder)
    except TokenloupeError:
        if PIPELINE in files:
            parse_pipeline(PIPELINE, files[PIPELINE])  # Names the file, if it is the cause.
        raise
    return adjust(plain, files, options, place)


def adjust(plain: LoadedTokenizer, files: Files, options: LoadOptions, place: Place) -> LoadedTokenizer:
    """Apply options to a loaded checkpoint: as arguments of `from_pretrained` where transformers would obey them."""
    pretrained = plain.pretrained
    for role, token in options.special_tokens().items():
        check_entry(role, token, pretrained.get_vocab(), plain.name)
    changes = {
        name: value
        for name, value in options.given().items()
        if name not in options.special_tokens() or value != getattr(pretrained, name)
    }
    if not changes:
        return plain
    arguments = inspect.signature(type(pretrained).__init__).parameters.keys()
    if changes.keys() <= {"pad_token", "mask_token", "add_prefix_space"} | ({"do_lower_case"} & arguments):
        return load_pretrained(plain.name, replace(plain.origin, options={**plain.origin.options, **changes}))
    draft = Draft.of(plain)
    draft.apply(LoadOptions(**changes))
    return _load_draft(plain.name, draft, files, place)


def _load_draft(name: str, draft: Draft, sources: Files, place: Place) -> LoadedTokenizer:
    stated = _config(sources, TOKENIZER_CONFIG)
    if isinstance(limit := stated.get("model_max_length"), int):
        draft.config.setdefault("model_max_length", limit)
    files = draft.files() | {
        file: sources[file] for file in (SENTENCE_CONFIG, GENERATION_CONFIG, "chat_template.jinja") if file in sources
    }
    if MODEL_CONFIG in sources:
        # Nested, it still gives the model's limits, but cannot make AutoTokenizer choose the model's own class.
        files[MODEL_CONFIG] = json.dumps({"text_config": _config(sources, MODEL_CONFIG)}).encode()
    return _load_folder(name, place(files))


def _load_folder(name: str, folder: Path) -> LoadedTokenizer:
    tokenizer = load_pretrained(name, Origin("folder", str(folder), {}, folder))
    # The library loads such a template, and panics at the first pair.
    for step in tokenizer.stage_config("post_processor"):
        used = {piece["SpecialToken"]["id"] for piece in step.get("pair", ()) if "SpecialToken" in piece}
        if missing := used - set(step.get("special_tokens", ())):
            raise TokenloupeError(
                f"The pair template of {name} uses {quoted(min(missing))} and gives it no ID. "
                f"Add it to the post-processor's special_tokens in {PIPELINE}."
            )
    return tokenizer


def _is_saved_folder(files: Files) -> bool:
    """Whether the files tell AutoTokenizer what to build."""
    stated = _config(files, MODEL_CONFIG).keys() | _config(files, TOKENIZER_CONFIG).keys()
    return bool(stated & {"tokenizer_class", "model_type", "auto_map"}) or {PIPELINE, TOKENIZER_CONFIG} <= files.keys()


def _with_stated_casing(files: Files, options: LoadOptions) -> LoadOptions:
    stated = _config(files, TOKENIZER_CONFIG).get("do_lower_case")
    return (
        replace(options, do_lower_case=stated) if options.do_lower_case is None and stated in (True, False) else options
    )


def _cleaned(files: Files) -> Files:
    """A saved folder's files without byte-order marks, after checks that transformers does not make."""
    cleaned = dict(files)
    for name, content in files.items():
        # Beside a tokenizer.json, the older vocabulary files go unread.
        kind = None if PIPELINE in files else kind_of(name, content)
        if name in CONFIGS:
            parse_json(name, content)
        if kind == "SentencePiece" and "tiktoken" not in name:
            parse_sentencepiece(name, content)
        elif kind or name in (PIPELINE, *CONFIGS):
            cleaned[name] = parse_text(name, content).encode()
    if PIPELINE not in files and _has_plain_bpe(files):
        parse_bpe(files)
    return cleaned


def _has_plain_bpe(files: Files) -> bool:
    """Other merges files, such as fastBPE's and CLIP's, have rules of their own."""
    if "vocab.json" not in files:
        return "merges.txt" in files
    return "Ġ" in parse_json("vocab.json", files["vocab.json"]) and b"</w>" not in files["vocab.json"]


def _config(files: Files, name: str) -> dict[str, object]:
    return parse_json(name, files[name]) if name in files else {}
