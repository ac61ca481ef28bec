"""Turn a Hub name or a path into a Tokenizer. Nothing here runs remote code or fetches model weights."""

import os
from pathlib import Path

from tokenloupe.errors import TokenloupeError
from tokenloupe.loading.hub import load_from_hub
from tokenloupe.loading.pretrained import load_folder
from tokenloupe.tokenizer import Tokenizer
from tokenloupe.wording import quoted


def load(
    source: str | os.PathLike[str], *, revision: str | None = None, add_prefix_space: bool | None = None
) -> Tokenizer:
    """Load a tokenizer from a Hub name or a folder."""
    if not isinstance(source, str | os.PathLike) or not str(source).strip():
        raise TokenloupeError("Name a checkpoint, such as google-bert/bert-base-uncased, or give a path.")
    options = {} if add_prefix_space is None else {"add_prefix_space": add_prefix_space}
    path = os.path.expanduser(source)  # noqa: PTH111 (Path's methods raise on odd names, and these do not)
    if os.path.isdir(path):  # noqa: PTH112
        return load_folder(Path(path), options)
    if not isinstance(source, str) or source.startswith(("/", ".", "~")):
        raise TokenloupeError(f"There is no file or folder at {quoted(str(source), 200)}. Check the path.")
    return load_from_hub(source, revision=revision, options=options)
