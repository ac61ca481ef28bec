"""Keep a visitor's configuration files from naming a path or a class of their choice.

transformers hands every key of tokenizer_config.json and special_tokens_map.json to the tokenizer's class, which
opens `vocab`, `merges`, `gguf_file` and others as files. So text is let through only under keys known to be text.
"""

import json
import re
from dataclasses import dataclass
from typing import Any

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import quoted
from tokenloupe.loading.files import MODEL_CONFIG, PIPELINE, TOKENIZER_CONFIG, Files
from tokenloupe.loading.model_config import essential_config
from tokenloupe.loading.parsing import kind_of, parse_json, parse_pipeline, parse_text
from tokenloupe.loading.pipeline_json import LINEAR_PATTERNS
from tokenloupe.loading.screening.bounds import check_backend

_MAX_BYTES_BESIDE_PIPELINE = 20 * 1024**2

# The keys of these tables become attributes of the tokenizer, and Save copies the file that `vocab_file` names.
_NAMED_TOKENS = ("extra_special_tokens", "model_specific_special_tokens", "additional_special_tokens")
_TEXT_KEY = re.compile(
    r"\w+_token(_sent|_\d)?|added_tokens_decoder|chat_control_tokens|never_split"
    r"|tokenizer_class|auto_map|chat_template|model_input_names|(padding|truncation)_side|truncation_strategy|errors"
    r"|(src|tgt|source|target)_lang|language|langs|lang(uage)?_codes|lang2id|id2lang|task"
    r"|replacement|prepend_scheme|wordpieces_prefix|replace_word_delimiter_char|(sub)?word_tokenizer_type"
    r"|(special_tokens|token_type_ids)_pattern|\w+_token_box|tags_dict"
)
# `open` takes a number for a file that the server already has open.
_FILE_KEY = re.compile(r"file|path|dir|folder|spm|vocab$|merges|inputs$")
_BOOKKEEPING = ("name_or_path", "backend", "processor_class", "local_files_only")
# transformers takes a vocabulary from these, whatever the class is.
_SOURCES = ("vocab", "merges", "gguf_file", "init_inputs", "fast_tokenizer_files", "tokenizer_object")
_TOKENIZER_CLASS = re.compile(r"(?!Auto|Rag)\w+Tokenizer(Fast|Legacy)?|TokenizersBackend|PythonBackend")


@dataclass(frozen=True)
class Setting:
    key: str
    file: str

    def __str__(self) -> str:
        return f"{quoted(self.key)} in {self.file}"


def screen(files: Files) -> tuple[Files, list[Setting]]:
    """Return the files made safe to load, and the settings that were taken out of them."""
    screened, left_out = dict(files), []
    for name, content in files.items():
        if name == PIPELINE:  # transformers reads no other file as one. What we convert is checked once it is loaded.
            screened[name] = _screened_pipeline(name, content)
        elif len(content) > _MAX_BYTES_BESIDE_PIPELINE and kind_of(name, content) not in ("pipeline", "tekken"):
            raise TokenloupeError(
                f"{name} is too large: apart from {PIPELINE} and tekken.json, a visitor's file may have "
                f"{_MAX_BYTES_BESIDE_PIPELINE // 1024**2} MB.",
                "Check that it is the right file.",
            )
        elif name in (TOKENIZER_CONFIG, "special_tokens_map.json"):
            config = _checked_config(name, content)
            kept = {key: value for key, value in config.items() if _is_harmless(key, value)}
            left_out += [Setting(key, name) for key in config if key not in (*kept, *_BOOKKEEPING) and config[key]]
            screened[name] = json.dumps(kept).encode()
        elif name == MODEL_CONFIG:
            config = _checked_config(name, content)
            # The model's name can decide the tokenizer's class.
            named = {key: config[key] for key in ("model_name",) if isinstance(config.get(key), str)}
            screened[name] = json.dumps(essential_config(config) | named).encode()
    return screened, left_out


def bears_on_ids(setting: Setting, tokenizer: LoadedTokenizer | None) -> bool:
    """Tell whether transformers would have obeyed a setting that was left out. None is a tokenizer that did not load.

    Many real checkpoints keep the paths of their maker's machine, and transformers puts its own in their place.
    """
    if tokenizer is None:
        return setting.key in _SOURCES
    if setting.file == TOKENIZER_CONFIG and setting.key in (*tokenizer.pretrained.vocab_files_names, "tokenizer_file"):
        return False
    return setting.key in (*_SOURCES, *_NAMED_TOKENS) or tokenizer.class_takes(setting.key)


def _is_harmless(key: str, value: object) -> bool:
    if key in _NAMED_TOKENS:
        return not isinstance(value, dict) or not any(_FILE_KEY.search(name) for name in value)
    if _TEXT_KEY.fullmatch(key):
        return True
    return isinstance(value, int | float | None) and not _FILE_KEY.search(key)


def _checked_config(name: str, content: bytes) -> dict[str, Any]:
    config = parse_json(name, content)
    # RAG's class loads two more tokenizers, from folders that we have not seen.
    named = "RagTokenizer" if config.get("model_type") == "rag" else config.get("tokenizer_class")
    if named is not None and not _TOKENIZER_CLASS.fullmatch(str(named)):
        raise TokenloupeError(
            f"{name} names {quoted(str(named))}, which is not a tokenizer class that visitors may load.",
            "Check the file.",
        )
    return config


def _screened_pipeline(name: str, content: bytes) -> bytes:
    # The patterns are swapped in the text, since writing the JSON again would respell its scores.
    text = parse_text(name, content)
    for slow, quick in LINEAR_PATTERNS.items():
        for written in {json.dumps(slow), json.dumps(slow, ensure_ascii=False)}:
            for start in ('"Regex":', '"Regex": '):
                text = text.replace(start + written, start + json.dumps(quick))
    # The library refuses a path in place of the vocabulary. transformers, which reads the file itself, would open it.
    backend = parse_pipeline(name, content := text.encode())
    used = backend.to_str()
    if len(text) > 2 * len(used) and _compact_length(text) > 2 * len(used) + 100_000:
        raise TokenloupeError(f"Most of {name} is data that no tokenizer uses.", "Save the tokenizer again.")
    # The file's own stages run too, when a result is compared with what the file alone would give.
    check_backend(name, backend, json.loads(used))
    return content


def _compact_length(text: str) -> int:
    return len(json.dumps(json.loads(text), ensure_ascii=False, separators=(",", ":")))
