"""Read and keep the Hugging Face cache, which transformers and other programs share with us.

A repository has a folder there. In it, `snapshots/COMMIT/` holds the files, `refs/BRANCH` holds a branch's commit, and
`.no_exist/COMMIT/` holds an empty mark for each file that the commit is known to lack.
"""

import hashlib
import re
import secrets
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.limits import MAX_TOKENIZER_BYTES
from tokenloupe.loading.files import (
    EMBEDDER_MODULES,
    MODEL_CONFIG,
    MODEL_CONFIGS,
    PIPELINE,
    SENTENCE_CONFIG,
    SIDE_FILES,
    TOKENIZER_CONFIG,
    WANTED,
)
from tokenloupe.loading.hub.address import Address
from tokenloupe.loading.subfolders import choose_subfolder

COMMIT = re.compile("[0-9a-f]{40}")
# A snapshot is whole once the cache knows of each of these that it is there, or that it is not.
_KEY_FILES = (*MODEL_CONFIGS, *SIDE_FILES, PIPELINE, "chat_template.jinja", TOKENIZER_CONFIG)


@dataclass(frozen=True)
class Snapshot:
    """A checkpoint's files at one commit."""

    address: Address
    root: Path
    unread: tuple[str, ...] = ()
    """Key files of which the cache knows nothing."""
    unconfirmed: str | None = None
    """Why the Hub did not say whether this is still the current commit."""

    @property
    def commit(self) -> str:
        return self.root.name

    @property
    def folder(self) -> Path:
        return self.root / self.address.subfolder

    @property
    def missed(self) -> tuple[str, ...]:
        """The unread files that this checkpoint most likely has."""
        is_embedder = self.address.name.startswith("sentence-transformers/") or (self.root / EMBEDDER_MODULES).exists()
        return tuple(file for file in self.unread if file == MODEL_CONFIG or (file == SENTENCE_CONFIG and is_embedder))

    def damaged(self) -> list[str]:
        """Return the files that differ from their hashes. A cut-off vocab.txt would load, with wrong IDs."""
        return [path.name for path in self.folder.glob("*") if WANTED.fullmatch(path.name) and _is_damaged(path)]


def snapshot_root(name: str, commit: str, cache: Path | None = None) -> Path:
    """Return where a commit's files belong, in the machine's cache or in another folder that is laid out like it."""
    return _repository(name, cache) / "snapshots" / commit


def last_known_commit(address: Address) -> str | None:
    if COMMIT.fullmatch(address.revision or ""):
        return address.revision
    with suppress(OSError, ValueError):
        if COMMIT.fullmatch(commit := _ref(address).read_text().strip()):
            return commit
    return None


def remember_commit(address: Address, commit: str) -> None:
    """Note where the revision leads, for when the Hub cannot be reached. A read-only cache stays as it is."""
    if last_known_commit(address) != commit:
        with suppress(OSError):
            ref = _ref(address)
            ref.parent.mkdir(parents=True, exist_ok=True)
            # The new file waits outside refs/, where other programs would take it for a branch.
            (new := _repository(address.name) / f"ref-{secrets.token_hex(4)}").write_text(commit)
            new.replace(ref)


def cached_snapshot(address: Address, commit: str | None) -> Snapshot | None:
    """Return what the cache has of a commit, or None if that is too little to load."""
    if commit is None or not (root := snapshot_root(address.name, commit)).is_dir():
        return None

    def unread(place: Address) -> tuple[str, ...]:
        places = (root, _absence_marks(root))
        return tuple(file for file in _KEY_FILES if not any((one / place.path(file)).exists() for one in places))

    try:
        if TOKENIZER_CONFIG not in unread(address):
            held = [path.relative_to(root).as_posix() for path in root.rglob("*")]
            address = replace(address, subfolder=choose_subfolder(address.name, held, address.subfolder))
        return None if TOKENIZER_CONFIG in unread(address) else Snapshot(address, root, unread(address))
    except (OSError, TokenloupeError):
        return None


def mark_absent(root: Path, address: Address, listed: Collection[str]) -> None:
    """Leave the marks that the Hub's client leaves for a file that is not there, without a request for each."""
    with suppress(OSError):
        for path in map(address.path, _KEY_FILES):
            if path not in listed:
                (mark := _absence_marks(root) / path).parent.mkdir(parents=True, exist_ok=True)
                mark.touch()


def _repository(name: str, cache: Path | None = None) -> Path:
    from huggingface_hub import constants

    return Path(cache or constants.HF_HUB_CACHE) / f"models/{name}".replace("/", "--")


def _ref(address: Address) -> Path:
    return _repository(address.name) / "refs" / (address.revision or "main")


def _absence_marks(root: Path) -> Path:
    return root.parents[1] / ".no_exist" / root.name


def _is_damaged(path: Path) -> bool:
    from huggingface_hub.utils.sha import git_hash

    try:
        # One step only: with Xet the blob is a link too, to a file that is named after another kind of hash.
        expected = (path.readlink() if path.is_symlink() else path).name
        if path.stat().st_size > MAX_TOKENIZER_BYTES or not re.fullmatch("[0-9a-f]{40}|[0-9a-f]{64}", expected):
            return False
        content = path.read_bytes()
    except OSError:
        return True
    return expected != (git_hash(content) if len(expected) == 40 else hashlib.sha256(content).hexdigest())
