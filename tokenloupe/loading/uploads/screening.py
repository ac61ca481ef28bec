"""Keep an uploaded configuration from naming a path or a class of its choice.

transformers hands every key of tokenizer_config.json and special_tokens_map.json to the tokenizer's class, which
opens `vocab`, `merges`, `gguf_file` and others as files. So text is let through only under keys known to be text.
"""

import json
import re
from typing import Any

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.wording import quoted
from tokenloupe.loading.files import MODEL_CONFIG, PIPELINE, TOKENIZER_CONFIG, Files
from tokenloupe.loading.model_config import essential_config
from tokenloupe.loading.parsing import kind_of, parse_json, parse_pipeline
from tokenloupe.loading.pipeline_json import LINEAR_PATTERNS

_MAX_BYTES_BESIDE_PIPELINE = 20 * 1024**2

_TEXT_KEY = re.compile(
    r"\w+_token|(additional|extra|model_specific)_special_tokens|added_tokens_decoder|chat_control_tokens"
    r"|tokenizer_class|chat_template|model_input_names|(padding|truncation)_side|truncation_strategy|errors"
    r"|(src|tgt|source|target)_lang|language|task|replacement|prepend_scheme"
)
# `open` takes a number for a file that the server already has open.
_FILE_KEY = re.compile(r"file|path|dir|folder|spm|vocab$|merges|inputs$")
_BOOKKEEPING = ("name_or_path", "backend", "processor_class", "local_files_only")
_TOKENIZER_CLASS = re.compile(r"(?!Auto|Rag)\w+Tokenizer(Fast)?|TokenizersBackend|PythonBackend")


def screen(files: Files) -> tuple[Files, tuple[str, ...]]:
    """The files made safe to load, and the settings that were taken out of them."""
    screened, ignored = dict(files), []
    for name, content in files.items():
        if kind_of(name, content) == "pipeline":
            _check_pipeline(name, content)
            screened[name] = _with_linear_patterns(content)
        elif len(content) > _MAX_BYTES_BESIDE_PIPELINE and kind_of(name, content) != "tekken":
            raise TokenloupeError(
                f"{name} is too large: apart from {PIPELINE} and tekken.json, an uploaded file may have "
                f"{_MAX_BYTES_BESIDE_PIPELINE // 1024**2} MB. Check that it is the right file."
            )
        elif name in (TOKENIZER_CONFIG, "special_tokens_map.json"):
            config = parse_json(name, content)
            _check_class(name, config)
            kept = {key: value for key, value in config.items() if _is_harmless(key, value)}
            unused = [key for key in config if key not in kept and key not in _BOOKKEEPING and config[key]]
            ignored += [f"{quoted(key)} in {name}" for key in unused[:20]]
            screened[name] = json.dumps(kept).encode()
        elif name == MODEL_CONFIG:
            config = parse_json(name, content)
            _check_class(name, config)
            screened[name] = json.dumps(essential_config(config)).encode()
    return screened, tuple(ignored)


def _is_harmless(key: str, value: object) -> bool:
    if _TEXT_KEY.fullmatch(key):
        return True
    return isinstance(value, int | float | None) and not _FILE_KEY.search(key)


def _check_class(name: str, config: dict[str, Any]) -> None:
    if name == TOKENIZER_CONFIG and "AutoTokenizer" in str(config.get("auto_map")):
        raise TokenloupeError(
            f"{name} asks for Python code of its own, and uploads are never run. Upload the tokenizer.json alone."
        )
    named = config.get("tokenizer_class")
    if named is not None and not _TOKENIZER_CLASS.fullmatch(str(named)):
        raise TokenloupeError(f"{name} names {quoted(str(named))}, which is not a tokenizer class. Check the file.")


def _check_pipeline(name: str, content: bytes) -> None:
    # The library refuses a path in place of the vocabulary. transformers, which reads the file itself, would open it.
    used = len(parse_pipeline(name, content).to_str())
    held = len(json.dumps(parse_json(name, content), ensure_ascii=False, separators=(",", ":")))
    if held > 2 * used + 100_000:
        raise TokenloupeError(f"Most of {name} is data that no tokenizer uses. Save the tokenizer again.")


def _with_linear_patterns(content: bytes) -> bytes:
    """Edited as text, since writing the JSON again would respell its scores."""
    for slow, quick in LINEAR_PATTERNS.items():
        for key in ('"Regex":', '"Regex": '):
            content = content.replace((key + json.dumps(slow)).encode(), (key + json.dumps(quick)).encode())
    return content
