"""The installed versions of the libraries that decide the IDs. transformers 4 and 5 can give different ones."""

from functools import cache
from importlib.metadata import version


@cache
def _installed() -> tuple[tuple[str, str], ...]:
    return tuple((library, version(library)) for library in ("transformers", "tokenizers"))


def library_versions() -> dict[str, str]:
    return dict(_installed())


def named_versions() -> str:
    """Name the versions for a message, as in "transformers 4.57.6, tokenizers 0.22.2"."""
    return ", ".join(map(" ".join, _installed()))
