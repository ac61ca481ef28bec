"""Every use of the tokenizers library's undocumented parts.

Its objects reveal their full settings only when they are pickled, so that is how we read them.
"""

import json
from functools import cache
from typing import Any

import tokenizers

from tokenloupe.core.errors import UnsupportedLibraryError


def state_json(part: Any) -> bytes:
    """Return the JSON that tokenizer.json would hold for a model or a stage."""
    written: bytes = _pickled(part, bytes)
    return written


def state(part: Any) -> dict[str, Any]:
    """Return the settings of a model or a stage, as tokenizer.json would hold them."""
    written: dict[str, Any] = json.loads(state_json(part))
    return written


def added_token_state(token: Any) -> dict[str, Any]:
    """Return an added token's content and flags."""
    written: dict[str, Any] = _pickled(token, dict)
    return written


@cache
def stops_at_max_length() -> bool:
    """Tell whether the installed version stops reading a text at the max length when it truncates, as 0.23.1 does."""
    backend = tokenizers.Tokenizer(tokenizers.models.WordLevel({"a": 0}, unk_token="a"))
    backend.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    backend.enable_truncation(2)
    return len(backend.encode("a " * 8).overflowing) < 3


def _pickled(part: Any, expected: type) -> Any:
    written = part.__getstate__()  # Every Python object has this method, so only the result's type shows a change.
    if not isinstance(written, expected):
        raise UnsupportedLibraryError.of("tokenizers", f"it pickles a {type(part).__name__} in a new way")
    return written
