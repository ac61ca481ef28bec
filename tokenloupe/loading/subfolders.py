"""Find where in a repository or a folder its tokenizer is."""

import re
from collections.abc import Collection
from pathlib import PurePosixPath

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.wording import listing, quoted, visible
from tokenloupe.loading.files import MODEL_CONFIGS, SIDE_FILES, WANTED, gguf_refusal


def check_subfolder(subfolder: object) -> str:
    if not isinstance(subfolder, str) or not re.fullmatch(r"(\w[\w .+-]{0,99}(/|$)){0,9}", subfolder):
        raise TokenloupeError(f"{quoted(str(subfolder), 100)} is not a subfolder.", "Give one such as tokenizer.")
    return subfolder.rstrip("/")


def choose_subfolder(name: str, paths: Collection[str], asked: str) -> str:
    """Where in a repository or folder the tokenizer is: where it was asked for, at the top, or in the only place."""
    wanted = [path for path in map(PurePosixPath, paths) if WANTED.fullmatch(path.name) and path.suffix != ".jinja"]
    holding = sorted({str(path.parent) for path in wanted if path.name not in (*MODEL_CONFIGS, *SIDE_FILES)})
    if (asked or ".") in holding:
        return asked
    if holding and (asked or len(holding) > 1):
        where = f"in {visible(asked)}" if asked else "at its top"
        places = listing(["its top" if one == "." else visible(one) for one in holding])
        raise TokenloupeError(
            f"{name} has no tokenizer {where}, but has one in {places}.",
            f"Name the subfolder, as in {visible(f'{name}/{holding[0]}'.removesuffix('/.'))}.",
        )
    if not holding and any(path.lower().endswith(".gguf") for path in paths):
        raise gguf_refusal(name)
    if not holding and "adapter_config.json" in paths:
        raise TokenloupeError(
            f"{name} is an adapter with no tokenizer of its own.",
            "Load its base model, which adapter_config.json names as base_model_name_or_path.",
        )
    return check_subfolder(holding[0]) if holding else asked
