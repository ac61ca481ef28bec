"""Make a tokenizer from files and options.

Whatever the files were, the result is loaded by AutoTokenizer from a folder, so a snippet can do the same.
"""

import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.tokenizer import LoadedTokenizer, Origin
from tokenloupe.core.wording import listing, quoted
from tokenloupe.loading.draft import Draft, check_entry
from tokenloupe.loading.files import (
    CONFIGS,
    GENERATION_CONFIG,
    MODEL_CONFIG,
    PIPELINE,
    SENTENCE_CONFIG,
    SIDE_FILES,
    TOKENIZER_CONFIG,
    Files,
)
from tokenloupe.loading.formats import read_bare
from tokenloupe.loading.languages import with_languages
from tokenloupe.loading.options import LoadOptions
from tokenloupe.loading.parsing import (
    encoding_guesses,
    find,
    kind_of,
    parse_bpe,
    parse_json,
    parse_pipeline,
    parse_text,
    read_config,
)
from tokenloupe.loading.prefix_space import obeys_prefix_space
from tokenloupe.loading.presets import check_needs_no_preset, read_preset
from tokenloupe.loading.pretrained import load_pretrained
from tokenloupe.loading.sentencepiece_model import parse_sentencepiece
from tokenloupe.loading.word_lists import plain_lines, states_ids

Place = Callable[[Files, Callable[[], Files]], Path]
"""Gives a folder with the files that a conversion makes. The first argument is all that they depend on."""

_PLAIN_ARGUMENTS = {"pad_token", "mask_token", "add_prefix_space"}


def assemble(
    name: str, files: Files, options: LoadOptions, place: Place, home: Origin | None = None
) -> LoadedTokenizer:
    """`home` is where AutoTokenizer can find these files as they are, if anywhere."""
    for file, guess in ({} if home and home.kind == "hub" else encoding_guesses(files)).items():
        warnings.warn_explicit(f"{guess} If that is wrong, save it as UTF-8.", UnicodeWarning, file, guess.line)
    if options.pattern and (PIPELINE in files or not find(files, "ranks")):
        raise _needless_pattern(name)
    if options.preset:
        draft, name = partial(read_preset, name, files, options), f"{name} ({options.preset})"
    elif not _is_saved_folder(files):
        draft = partial(read_bare, name, files, _with_stated_casing(files, options))
    else:
        return adjust(_load_saved(name, files, place, home), files, options, place)
    return with_languages(_load_draft(name, draft, files, options, place), options.src_lang, options.tgt_lang)


def adjust(plain: LoadedTokenizer, files: Files, options: LoadOptions, place: Place) -> LoadedTokenizer:
    """Apply options to a loaded checkpoint: as arguments of `from_pretrained` where transformers would obey them."""
    if options.pattern:
        raise _needless_pattern(plain.name)
    for role, token in options.special_tokens().items():
        check_entry(role, token, plain.vocabulary(), plain.name)
    unchanged = [
        role for role, token in options.special_tokens().items() if token == plain.special_tokens_map.get(role)
    ]
    changes = replace(options, **dict.fromkeys([*unchanged, "src_lang", "tgt_lang"]))
    tokenizer = _with_arguments(plain, changes) if changes.given() else plain
    if tokenizer is not None:
        return with_languages(tokenizer, options.src_lang, options.tgt_lang)
    if options.tgt_lang or not plain.has_backend:
        raise TokenloupeError(f"{plain.class_name} cannot follow {listing(list(changes.given()))}.", "Leave that out.")

    def draft() -> Draft:
        changed = Draft.of(with_languages(plain, options.src_lang, None))
        changed.apply(changes)
        return changed

    return _load_draft(plain.name, draft, files, options, place)


def converted_origin(folder: Path) -> Origin:
    return Origin("folder", str(folder), {}, folder, is_converted=True)


def _with_arguments(plain: LoadedTokenizer, changes: LoadOptions) -> LoadedTokenizer | None:
    """The checkpoint loaded again with these arguments, or None if its class does not obey them."""
    obeyed = _PLAIN_ARGUMENTS | {"do_lower_case"} if plain.class_takes("do_lower_case") else _PLAIN_ARGUMENTS
    if plain.origin.folder is None or not changes.given().keys() <= obeyed:
        return None
    origin = replace(plain.origin, options={**plain.origin.options, **changes.given()}, tiktoken_name=None)
    tokenizer = load_pretrained(plain.name, origin)
    return tokenizer if obeys_prefix_space(tokenizer, changes.add_prefix_space) else None


def _load_saved(name: str, files: Files, place: Place, home: Origin | None) -> LoadedTokenizer:
    check_needs_no_preset(name, files)
    if _has_stated_ids(files):
        return _load_folder(name, converted_origin(place(files, partial(_cleaned, files))))
    if home and home.kind == "hub":
        return load_pretrained(name, home)
    cleaned = _cleaned(files)
    folder = home.folder if home and home.folder and cleaned == files else place(files, lambda: cleaned)
    try:
        return _load_folder(name, Origin("folder", str(folder), {}, folder))
    except TokenloupeError:
        if PIPELINE in files:
            parse_pipeline(PIPELINE, files[PIPELINE])  # Names the file, if it is the cause.
        raise


def _load_draft(
    name: str, make: Callable[[], Draft], sources: Files, options: LoadOptions, place: Place
) -> LoadedTokenizer:
    def convert() -> Files:
        draft, stated = make(), read_config(sources, TOKENIZER_CONFIG)
        if isinstance(limit := stated.get("model_max_length"), int):
            draft.config.setdefault("model_max_length", limit)
        if template := stated.get("chat_template"):
            draft.config.setdefault("chat_template", template)
        draft.model = read_config(sources, MODEL_CONFIG) or draft.model
        kept = (SENTENCE_CONFIG, GENERATION_CONFIG, *SIDE_FILES, "chat_template.jinja")
        return draft.files() | {file: sources[file] for file in kept if file in sources}

    return _load_folder(name, converted_origin(place(sources | {"options": ascii(options).encode()}, convert)))


def _needless_pattern(name: str) -> TokenloupeError:
    return TokenloupeError(f"pattern is for tiktoken rank files only, and {name} has its own split.", "Leave it out.")


def _load_folder(name: str, origin: Origin) -> LoadedTokenizer:
    tokenizer = load_pretrained(name, origin)
    # The library loads such a template, and panics at the first pair.
    for step in tokenizer.stage_config("post_processor"):
        used = {piece["SpecialToken"]["id"] for piece in step.get("pair", ()) if "SpecialToken" in piece}
        if missing := used - set(step.get("special_tokens", ())):
            raise TokenloupeError(
                f"The pair template of {name} uses {quoted(min(missing))} and gives it no ID.",
                f"Add it to the post-processor's special_tokens in {PIPELINE}.",
            )
    return tokenizer


def _is_saved_folder(files: Files) -> bool:
    """Whether the files tell AutoTokenizer what to build, in a format that it reads exactly."""
    kinds = {name: kind for name, content in files.items() if (kind := kind_of(name, content))}
    only_versioned = bool(kinds) and all(".model.v" in name for name in kinds)
    if PIPELINE not in files and (only_versioned or {"ranks", "tekken"} & set(kinds.values())):
        return False
    stated = read_config(files, MODEL_CONFIG).keys() | read_config(files, TOKENIZER_CONFIG).keys()
    return bool(stated & {"tokenizer_class", "model_type", "auto_map"}) or {PIPELINE, TOKENIZER_CONFIG} <= files.keys()


def _with_stated_casing(files: Files, options: LoadOptions) -> LoadOptions:
    stated = read_config(files, TOKENIZER_CONFIG).get("do_lower_case")
    return (
        replace(options, do_lower_case=stated) if options.do_lower_case is None and stated in (True, False) else options
    )


def _cleaned(files: Files) -> Files:
    """A saved folder's files in the forms that transformers reads, after checks that it does not make."""
    cleaned = dict(files)
    for name, content in files.items():
        # Beside a tokenizer.json, the older vocabulary files go unread.
        kind = None if PIPELINE in files else kind_of(name, content)
        if name in CONFIGS:
            parse_json(name, content)
        if kind == "SentencePiece":
            parse_sentencepiece(name, content)
        elif kind or name in (PIPELINE, *CONFIGS):
            cleaned[name] = parse_text(name, content).encode()
    if _has_stated_ids(files):
        cleaned["vocab.txt"] = "".join(f"{line}\n" for line in plain_lines("vocab.txt", files["vocab.txt"])).encode()
    if PIPELINE not in files and _has_plain_bpe(files):
        parse_bpe(files)
    return cleaned


def _has_stated_ids(files: Files) -> bool:
    """Tell whether the vocabulary is a vocab.txt that states its IDs, which AutoTokenizer would misread."""
    is_the_vocabulary = files.keys() & {PIPELINE, "vocab.json", "vocab.txt"} == {"vocab.txt"}
    return is_the_vocabulary and states_ids("vocab.txt", files["vocab.txt"])


def _has_plain_bpe(files: Files) -> bool:
    """Other merges files, such as fastBPE's and CLIP's, have rules of their own."""
    if "vocab.json" not in files:
        return "merges.txt" in files
    return "Ġ" in parse_json("vocab.json", files["vocab.json"]) and b"</w>" not in files["vocab.json"]
