"""OpenAI's encodings. tiktoken names, downloads and verifies them; we keep them converted, for use offline."""

import re
from dataclasses import replace
from typing import Any

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.model_facts import ModelFacts
from tokenloupe.core.optional import is_installed, needed_for
from tokenloupe.core.tiktoken_internals import encoding_constructors
from tokenloupe.core.tokenizer import LoadedTokenizer, Origin
from tokenloupe.core.transformers_internals import is_version_4
from tokenloupe.core.wording import first_line, visible
from tokenloupe.loading.converted import cache_folder, ensure_folder
from tokenloupe.loading.deadline import within
from tokenloupe.loading.files import Files
from tokenloupe.loading.hub import HubUnreachableError
from tokenloupe.loading.pretrained import load_pretrained
from tokenloupe.loading.ranks import Family, ranks_draft

DOWNLOAD_SECONDS = 60.0
_FORMAT_VERSION = 1
_LOOKS_LIKE_OPENAI = re.compile(r"(chat)?gpt-|o\d|text-|ft:|\w+k_(base|edit|harmony)$")
_END_OF_TEXT = "<|endoftext|>"
_EMBEDDING_MODELS = ("text-embedding", "text-similarity", "text-search", "code-search")
# The rule for conversations is not for models that complete a text or work with sound or pictures, nor for the
# first gpt-3.5-turbo, which framed its messages in another way.
_CHAT_MODEL = re.compile(r"(?!.*-(instruct|tts|transcribe|realtime|image|0301))((chat)?gpt-\d|o\d(-|$))")


def encoding_name(name: str) -> str | None:
    """The encoding for a name such as o200k_base or gpt-4o. GPT-2 is left to the Hub."""
    if "/" in name:
        return None
    typed = _base_model(name)
    if not is_installed("tiktoken") and not _LOOKS_LIKE_OPENAI.match(name.strip().lower()):
        return None  # A Hub name with no owner, such as bert-base-uncased, needs no tiktoken.
    with needed_for(f"OpenAI's {visible(typed[:40])}"):
        import tiktoken

    try:
        found = typed if typed in encoding_constructors() else tiktoken.encoding_name_for_model(typed)
    except KeyError:
        return None
    return None if found == "gpt2" else found


def load_encoding(name: str, encoding: str) -> LoadedTokenizer:
    # transformers 4 cannot load what 5 wrote, and environments with either may share one cache.
    folder = cache_folder() / ("openai-4" if is_version_4() else "openai") / f"{encoding}-v{_FORMAT_VERSION}"
    ensure_folder(folder, lambda: convert_encoding(**_download(encoding)))
    origin = Origin("folder", str(folder), {}, folder, is_converted=True, tiktoken_name=encoding)
    tokenizer = load_pretrained(name, origin)
    model = _base_model(name)
    facts = ModelFacts() if model.startswith(_EMBEDDING_MODELS) else tokenizer.facts
    return replace(tokenizer, facts=replace(facts, is_openai_chat=bool(_CHAT_MODEL.match(model))))


def convert_encoding(
    name: str, pat_str: str, mergeable_ranks: dict[bytes, int], special_tokens: dict[str, int], **_: object
) -> Files:
    """A saved folder's files, from the arguments of `tiktoken.Encoding`."""
    ends = tuple(token for token in (_END_OF_TEXT, "<|return|>", "<|call|>") if token in special_tokens)
    roles = {"eos_token": _END_OF_TEXT} if _END_OF_TEXT in special_tokens else {}
    return ranks_draft(name, mergeable_ranks, Family(pat_str, special_tokens, roles, ends), verify=True).files()


def _base_model(name: str) -> str:
    """Give the model that a fine-tune was made from, or any other name in lower case.

    tiktoken knows only some fine-tunes, and takes the rest of ft:gpt-4… for GPT-4's.

    >>> _base_model("ft:gpt-4.1-mini-2025-04-14:acme::B7x"), _base_model("curie:ft-acme-2023-01-05")
    ('gpt-4.1-mini-2025-04-14', 'curie')
    """
    return re.split(r":|\.ft-", name.strip().lower().removeprefix("ft:"))[0]  # Azure writes MODEL.ft-JOB.


def _download(encoding: str) -> dict[str, Any]:
    try:
        # Not `get_encoding`, which would hold a lock for every other encoding while its download hangs.
        return dict(within(DOWNLOAD_SECONDS, encoding_constructors()[encoding]))
    except (OSError, ValueError) as error:
        if isinstance(error, OSError) and error.errno and error.filename:
            raise TokenloupeError(
                f"tiktoken cannot write its cache ({error.strerror}).", "Check TIKTOKEN_CACHE_DIR."
            ) from error
        cause = "it took too long to answer" if isinstance(error, TimeoutError) else first_line(error)[:100]
        raise HubUnreachableError(
            f"{encoding} is not downloaded yet, and OpenAI's server could not be reached ({cause}).",
            f"Check the network connection and try again. `tokenloupe fetch {encoding}` keeps it for use offline.",
        ) from error
