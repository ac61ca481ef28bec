"""Load files that are already on this machine through AutoTokenizer, and check that the result is usable."""

import os
import re
import threading
from functools import partial
from pathlib import Path
from types import ModuleType

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.panics import explain_failure
from tokenloupe.core.tokenizer import LoadedTokenizer, Origin
from tokenloupe.loading.model_config import read_json, read_model_facts

_import_lock = threading.Lock()


def import_transformers() -> ModuleType:
    """Import on first use, since it takes seconds, and in one thread, since its lazy modules race."""
    with _import_lock:
        # Otherwise it advises on standard error to install PyTorch, which tokenizers do not need.
        os.environ.setdefault("TRANSFORMERS_NO_ADVISORY_WARNINGS", "1")
        import transformers

        transformers.AutoTokenizer  # noqa: B018
        module: ModuleType = transformers
        return module


def load_pretrained(name: str, origin: Origin) -> LoadedTokenizer:
    assert origin.folder is not None
    location, arguments = str(origin.folder), dict(origin.options)
    # transformers picks some classes by Hub name, but would open a local path of that name first.
    if origin.kind == "hub" and not Path(origin.source).exists():
        location, arguments["revision"] = origin.source, origin.commit
    with explain_failure(partial(_why_unloadable, name, origin.folder)):
        pretrained = import_transformers().AutoTokenizer.from_pretrained(
            location, trust_remote_code=False, local_files_only=True, **arguments
        )
        facts = read_model_facts(origin.folder, pretrained)
        # Proves that it takes plain text, and clears any truncation and padding built into tokenizer.json.
        pretrained("a", verbose=False)
    tokenizer = LoadedTokenizer(name, pretrained, origin, facts)
    # Without a vocabulary file, transformers succeeds with nothing but the special tokens.
    if tokenizer.size <= len(tokenizer.added_tokens) + 1:
        raise TokenloupeError(
            f"{name} has no vocabulary. It needs a tokenizer.json, a vocab.txt, a vocab.json with merges.txt, "
            "or a SentencePiece model."
        )
    return tokenizer


def _why_unloadable(name: str, folder: Path, cause: str) -> str:
    if "custom code" in cause or "auto_map" in read_json(folder, "tokenizer_config.json"):
        return (
            f"{name} needs Python code of its own, and Tokenloupe never runs a checkpoint's code. "
            "If it has a tokenizer.json, load that file instead."
        )
    if re.search("No module named|requires the .* library|need to install|pip install", cause):
        return f"{name} needs a package that is not installed: {cause}. Install it."
    return (
        f"{name} does not hold a text tokenizer that transformers can load ({cause}). "
        "Check that its files are whole and include a tokenizer.json or a vocabulary."
    )
