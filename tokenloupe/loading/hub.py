"""Find a checkpoint's tokenizer files in the Hugging Face cache, and download them if they are not there."""

import hashlib
import re
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import TypeVar

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.limits import MAX_TOKENIZER_BYTES
from tokenloupe.core.tokenizer import LoadedTokenizer, Origin
from tokenloupe.core.wording import first_line, quoted
from tokenloupe.loading.catalog import CHECKPOINTS
from tokenloupe.loading.pretrained import load_pretrained

T = TypeVar("T")

LISTING_SECONDS = 10.0
DOWNLOAD_SECONDS = 120.0
_EXTRA_FILE_SECONDS = 2.0

_HUB_NAME = re.compile(r"(?!.*(\.\.|--))(\w[\w.-]{0,95}/)?\w[\w.-]{0,95}", re.ASCII)
_REVISION = re.compile(r"(?!.*\.\.)\w[\w./-]{0,200}", re.ASCII)
_TOKENIZER_FILE = re.compile(
    r"((sentence_bert_|generation_)?config|emoji|normalizer|encoder|byte_maps)\.json"
    r"|[^/]*(token|vocab|merges|spiece|sentencepiece|spm|bpe|dict)[^/]*\.(json|txt|model|codes|tokenizer)"
    r"|[^/]*\.(spm|bpe|tiktoken|jinja)|additional_chat_templates/[^/]*\.jinja"
)
# Fetched last, so that a download which broke off is never taken for a whole checkpoint.
_LAST_FILE = "tokenizer_config.json"
_SENTENCE_CONFIG = "sentence_bert_config.json"


class HubUnreachableError(TokenloupeError):
    """The Hub gave no answer, as opposed to saying no."""


def load_from_hub(
    name: str, *, revision: str | None = None, options: Mapping[str, object] | None = None
) -> LoadedTokenizer:
    """Load a Hub checkpoint. A name that happens to be a local path too is still looked up on the Hub."""
    name = name.strip().removeprefix("https://huggingface.co/").rstrip("/")
    if not _HUB_NAME.fullmatch(name):
        raise TokenloupeError(
            f"{quoted(name, 100)} is not a Hub name. Names look like google-bert/bert-base-uncased.{_suggestion(name)}"
        )
    if revision is not None and not _REVISION.fullmatch(str(revision)):
        raise TokenloupeError(f"{quoted(str(revision))} is not a revision. Give a branch, a tag or a commit hash.")
    arguments = ({"revision": revision} if revision else {}) | dict(options or {})

    def load_snapshot(folder: Path) -> LoadedTokenizer:
        return load_pretrained(name, Origin("hub", name, arguments, folder, commit=folder.name))

    cached = _cached_folder(name, revision)
    damaged = [path.name for path in cached.iterdir() if _is_damaged(path)] if cached else []
    if cached and not damaged:
        try:
            _add_sentence_config(name, cached)
            return load_snapshot(cached)
        except TokenloupeError as error:
            # Another program may have cached only some of the files.
            with suppress(HubUnreachableError):
                return load_snapshot(_download(name, revision, []))
            raise error
    return load_snapshot(_download(name, revision, damaged))


def _cached_folder(name: str, revision: str | None) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    found = try_to_load_from_cache(name, _LAST_FILE, revision=revision)
    if found is not None and not isinstance(found, str):  # The cache knows that the checkpoint has no such file.
        found = try_to_load_from_cache(name, "config.json", revision=revision)
    return Path(found).parent if isinstance(found, str) else None


def _is_damaged(path: Path) -> bool:
    """The cache names each file after its hash. A cut-off vocab.txt would otherwise load, and give wrong IDs."""
    if not _TOKENIZER_FILE.fullmatch(path.name):
        return False
    try:
        expected, content = path.resolve().name, path.read_bytes()
    except OSError:
        return True
    if re.fullmatch("[0-9a-f]{40}", expected):
        return hashlib.sha1(b"blob %d\0" % len(content) + content, usedforsecurity=False).hexdigest() != expected
    return bool(re.fullmatch("[0-9a-f]{64}", expected)) and hashlib.sha256(content).hexdigest() != expected


def _add_sentence_config(name: str, folder: Path) -> None:
    """transformers caches these checkpoints without the file that holds their real length limit."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if name.startswith("sentence-transformers/") and not try_to_load_from_cache(
        name, _SENTENCE_CONFIG, revision=folder.name
    ):
        with suppress(Exception):
            _within(_EXTRA_FILE_SECONDS, lambda: hf_hub_download(name, _SENTENCE_CONFIG, revision=folder.name))


def _download(name: str, revision: str | None, damaged: list[str]) -> Path:
    from huggingface_hub import HfApi, hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    def fetch(file: str) -> Path:
        return Path(hf_hub_download(name, file, revision=revision, force_download=file in damaged))

    def fetch_all(files: list[str]) -> Path:
        paths = [fetch(file) for file in sorted(files, key=lambda file: (file == _LAST_FILE, "/" not in file))]
        if _LAST_FILE not in files:
            with suppress(EntryNotFoundError):  # Makes the cache record that there is none.
                fetch(_LAST_FILE)
        return paths[-1].parent

    try:
        info = _within(
            LISTING_SECONDS,
            lambda: HfApi().model_info(name, revision=revision, files_metadata=True, timeout=DOWNLOAD_SECONDS),
        )
        sizes = {file.rfilename: file.size or 0 for file in info.siblings or []}
        files = [
            file for file, size in sizes.items() if _TOKENIZER_FILE.fullmatch(file) and size <= MAX_TOKENIZER_BYTES
        ]
        if files:
            return _within(DOWNLOAD_SECONDS, lambda: fetch_all(files))
    except Exception as error:
        raise _explained(name, revision, damaged, error) from error
    raise TokenloupeError(f"{name} has no tokenizer files. Use the checkpoint that it was fine-tuned from.")


def _within(seconds: float, work: Callable[[], T]) -> T:
    """Stop waiting after a time, whatever retries and timeouts the Hub's client has been configured with."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome.result(seconds)


def _explained(name: str, revision: str | None, damaged: list[str], error: Exception) -> TokenloupeError:
    from huggingface_hub.errors import GatedRepoError, RevisionNotFoundError

    if isinstance(error, GatedRepoError):
        return TokenloupeError(
            f"{name} is gated. Accept its terms on its Hub page, then run `hf auth login` or set HF_TOKEN on the "
            "machine that runs Tokenloupe."
        )
    if isinstance(error, RevisionNotFoundError):
        return TokenloupeError(f"{name} has no revision {revision}. Give one of its branches, tags or commit hashes.")
    if getattr(getattr(error, "response", None), "status_code", None) in (401, 403, 404):
        return TokenloupeError(
            f"The checkpoint {name} was not found on the Hub, or access to it was refused. Check the spelling; "
            f"for a private or gated one, set HF_TOKEN.{_suggestion(name)}"
        )
    state = f"has a damaged {damaged[0]} in the cache" if damaged else "is not downloaded yet"
    cause = "it took too long to answer" if isinstance(error, TimeoutError) else first_line(error)
    return HubUnreachableError(
        f"The checkpoint {name} {state}, and the Hub could not be reached ({cause}). Check the network connection "
        f"and try again, or pick a checkpoint that is already downloaded.{_suggestion(name)}"
    )


def _suggestion(name: str) -> str:
    by_model = {checkpoint.split("/")[1].lower(): checkpoint for checkpoint in CHECKPOINTS}
    close = get_close_matches(name[-100:].split("/")[-1].lower(), by_model, n=1, cutoff=0.8)
    return f" Did you mean {by_model[close[0]]}?" if close and by_model[close[0]] != name else ""
