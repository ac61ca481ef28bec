"""Find a checkpoint's current tokenizer files, and download those that the cache lacks."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.limits import MAX_TOKENIZER_BYTES
from tokenloupe.core.transformers_internals import import_transformers
from tokenloupe.loading.deadline import within
from tokenloupe.loading.files import PIPELINE, TOKENIZER_CONFIG, WANTED
from tokenloupe.loading.hub import visitors
from tokenloupe.loading.hub.address import Address
from tokenloupe.loading.hub.cache import (
    Snapshot,
    cached_snapshot,
    last_known_commit,
    mark_absent,
    remember_commit,
    snapshot_root,
)
from tokenloupe.loading.hub.client import HubClient
from tokenloupe.loading.hub.errors import explain, explained, short_cause
from tokenloupe.loading.subfolders import choose_subfolder

ANSWER_SECONDS = 10.0
# With a copy in the cache, a silent Hub is not worth a long wait.
ANSWER_SECONDS_IF_CACHED = 3.0
DOWNLOAD_SECONDS = 120.0

# Any other .model file may hold a model's weights.
_TOKENIZER_MODEL = re.compile(r".*(token|vocab|spiece|sentencepiece|spm|bpe|dict).*\.model")
_MISTRAL_FILE = re.compile(r"tekken.*\.json|.*\.model\.v\w+")


def find_snapshot(address: Address) -> Snapshot:
    """Return the files that transformers would load now. That takes one request, unless the checkpoint has changed.

    If the Hub does not answer, return the cached files, marked as unconfirmed.
    """
    # The cache may hold what the owner's token fetched, so only the Hub can say that a stranger may have it.
    known = None if visitors.is_strangers_choice(address) else last_known_commit(address)
    cached = cached_snapshot(address, known)
    damaged = cached.damaged() if cached else []
    usable = None if damaged else cached
    if usable and usable.commit == address.revision and not usable.unread:
        return usable  # A commit never changes.
    client, seconds = HubClient(address), ANSWER_SECONDS_IF_CACHED if usable else ANSWER_SECONDS
    try:
        commit = within(seconds, client.current_commit, meanwhile=import_transformers)
    except Exception as error:
        if usable is None:
            raise explain(address, damaged, error) from error
        return replace(usable, unconfirmed=short_cause(error))
    if commit != known:
        cached = cached_snapshot(address, commit)
        damaged = cached.damaged() if cached else []
    if cached is None or damaged:
        cached = download(address, commit, damaged)
    elif cached.unread:  # Another program fetched only the files that it needed.
        with suppress(TokenloupeError):
            cached = download(address, commit, answer_seconds=ANSWER_SECONDS_IF_CACHED)
    remember_commit(address, commit)
    return cached


def download(
    address: Address, commit: str, damaged: Sequence[str] = (), answer_seconds: float | None = None
) -> Snapshot:
    """Download a commit's tokenizer files, apart from those that are in the cache and not `damaged`."""
    client = HubClient(address)
    with explained(address, damaged):
        sizes = within(answer_seconds or ANSWER_SECONDS, lambda: client.file_sizes(commit))
    found = replace(address, subfolder=choose_subfolder(address.name, sizes, address.subfolder))
    wanted = _wanted(found, [path for path, size in sizes.items() if size <= MAX_TOKENIZER_BYTES])
    if visitors.is_strangers_choice(address):
        visitors.reserve_room(found, commit, (sizes[found.path(file)] for file in wanted))

    def fetch_all() -> None:
        for file in wanted:
            client.fetch(commit, found.path(file), is_damaged=file in damaged)

    with explained(address, damaged):
        within(DOWNLOAD_SECONDS, fetch_all)
    root = snapshot_root(address.name, commit)
    for place in {address, found}:
        mark_absent(root, place, sizes)
    return Snapshot(found, root)


def _wanted(address: Address, paths: Collection[str]) -> list[str]:
    prefix = address.path("")
    files = [path.removeprefix(prefix) for path in paths if path.startswith(prefix)]
    wanted = [
        file
        for file in filter(WANTED.fullmatch, files)
        if (not file.endswith(".model") or _TOKENIZER_MODEL.fullmatch(file))
        and not (PIPELINE in files and _MISTRAL_FILE.fullmatch(file))
    ]
    if not wanted:
        raise TokenloupeError(f"{address} has no tokenizer files.", "Use the checkpoint that it was fine-tuned from.")
    # That file comes last, so that a download which broke off is never taken for a usable snapshot.
    return sorted(wanted, key=lambda file: file == TOKENIZER_CONFIG)
