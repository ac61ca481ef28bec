"""Load files that are already on this machine through AutoTokenizer, and check that the result is usable."""

import re
from contextlib import suppress
from functools import partial
from inspect import signature
from pathlib import Path

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.messages import Message
from tokenloupe.core.panics import explain_failure
from tokenloupe.core.tokenizer import LoadedTokenizer, Origin
from tokenloupe.core.transformers_internals import import_transformers, is_version_4
from tokenloupe.loading.chat_templates import with_other_templates
from tokenloupe.loading.embedders import as_embedder
from tokenloupe.loading.files import ACCEPTED, MODEL_CONFIG, PIPELINE, TOKENIZER_CONFIG
from tokenloupe.loading.model_config import read_json, read_model_facts
from tokenloupe.loading.parsing import check_ids

_OTHER_INPUTS = {
    "boxes": "a list of words with a box for each",
    "xpaths": "a list of words with an XPath for each",
    "table": "a table and a question",
}


def load_pretrained(name: str, origin: Origin) -> LoadedTokenizer:
    folder = origin.folder
    assert folder is not None
    for file in (PIPELINE, "vocab.json"):
        if not origin.is_converted and (folder / file).is_file():
            check_ids(file, (folder / file).read_bytes())
    location, arguments = str(folder), {**origin.options, "subfolder": ""}
    # transformers picks some classes by Hub name. But it would open a local path of that name first, and by name it
    # does not do without a config.json.
    if origin.kind == "hub" and not Path(origin.source).exists() and (folder / MODEL_CONFIG).exists():
        # The folder is CACHE/REPOSITORY/snapshots/COMMIT/SUBFOLDER, and a visitor's checkpoint has a cache of its own.
        cache = folder.parents[2 + len(Path(str(origin.options.get("subfolder", ""))).parts)]
        location, arguments = origin.source, {**origin.options, "revision": origin.commit, "cache_dir": str(cache)}
    why = partial(_why_unloadable, name, folder)
    with explain_failure(why):
        pretrained = import_transformers().AutoTokenizer.from_pretrained(
            location, trust_remote_code=False, local_files_only=True, **arguments
        )
    tokenizer = LoadedTokenizer(name, pretrained, origin, read_model_facts(folder, pretrained))
    with explain_failure(why):
        _check_takes_text(tokenizer)
    # Without a vocabulary file, transformers succeeds with nothing but the special tokens and perhaps a word mark.
    if tokenizer.size <= len(tokenizer.added_tokens) + 1 and not _ordinary_entries(tokenizer):
        raise TokenloupeError(f"{name} has no vocabulary.", f"It needs {ACCEPTED}.")
    return as_embedder(with_other_templates(tokenizer))


def _check_takes_text(tokenizer: LoadedTokenizer) -> None:
    parameters = signature(tokenizer.pretrained.__call__).parameters
    if needs := next((what for parameter, what in _OTHER_INPUTS.items() if parameter in parameters), None):
        with suppress(Exception):
            tokenizer.pretrained("a", verbose=False)
            return
        raise TokenloupeError(
            f"{tokenizer.name} has a {tokenizer.class_name}, which takes {needs}, not plain text.",
            "To see how it cuts words, load its tokenizer.json alone and give them as words.",
        )
    # This also clears any truncation and padding built into tokenizer.json.
    tokenizer.pretrained("a", verbose=False)
    tokenizer.special_ids  # noqa: B018 (a broken special token raises here, and not in the middle of a later call)


def _ordinary_entries(tokenizer: LoadedTokenizer) -> set[str]:
    return tokenizer.vocabulary().keys() - {"▁", *(token.content for token in tokenizer.added_tokens.values())}


def _why_unloadable(name: str, folder: Path, cause: str) -> Message:
    config = read_json(folder, "special_tokens_map.json") | read_json(folder, TOKENIZER_CONFIG)
    unknown = config.get("unk_token")
    if (unknown.get("content") if isinstance(unknown, dict) else unknown) == "":
        return Message(
            f"The unk_token of {name} is empty.", f"In {TOKENIZER_CONFIG}, set it to an entry of the vocabulary."
        )
    if is_version_4() and (
        config.get("tokenizer_class") == "TokenizersBackend" or isinstance(config.get("extra_special_tokens"), list)
    ):
        return Message(
            f"{name} was saved by transformers 5, in a form that the installed transformers 4 cannot load ({cause}).",
            f"Load its {PIPELINE} alone, or use transformers 5.",
        )
    if "custom code" in cause or "auto_map" in config:
        return Message(
            f"{name} needs Python code of its own, and Tokenloupe never runs a checkpoint's code.",
            "If it has a tokenizer.json, load that file instead.",
        )
    if re.search("No module named|requires the .* library|need to install|pip install", cause):
        return Message(f"{name} needs a package that is not installed: {cause}.", "Install it.")
    return Message(
        f"{name} does not hold a text tokenizer that transformers can load ({cause}).",
        "Check that its files are whole and include a tokenizer.json or a vocabulary.",
    )
