"""Every use of tiktoken's undocumented parts. If a new version removes one of them, an error is raised here."""

from collections.abc import Callable, Mapping
from typing import Any


def encoding_constructors() -> Mapping[str, Callable[[], dict[str, Any]]]:
    """Return a function for each of OpenAI's encodings, which downloads it and gives the arguments of `Encoding`."""
    from tiktoken_ext.openai_public import ENCODING_CONSTRUCTORS

    constructors: Mapping[str, Callable[[], dict[str, Any]]] = ENCODING_CONSTRUCTORS
    return constructors


def encoding_contents(encoding: Any) -> tuple[str, dict[bytes, int], dict[str, int]]:
    """Return an encoding's split pattern, its ranks and its special tokens."""
    return encoding._pat_str, encoding._mergeable_ranks, encoding._special_tokens


def is_registered(encoding: Any) -> bool:
    """Tell whether `tiktoken.get_encoding` would return this object. Calling it to find out could start a download."""
    from tiktoken.registry import ENCODINGS

    return ENCODINGS.get(encoding.name) is encoding
