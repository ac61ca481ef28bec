"""Load a tokenizer that a visitor chose, and whose files therefore cannot be trusted: an upload, or a name on the Hub.

A worker process copies the files without the settings that could name a path, loads the copy, and checks that the
tokenizer cannot stall or swamp the server on any text. Only then does the server get it.
"""

import shutil
import tempfile
import weakref
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.messages import Message
from tokenloupe.core.text_files import Guess
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import listing, quoted, visible
from tokenloupe.core.workers import PoolName, run_isolated
from tokenloupe.loading import load_snapshot
from tokenloupe.loading.assembly import assemble
from tokenloupe.loading.custom import folder_name
from tokenloupe.loading.files import Files, check_size, from_loose, read_folder, write_files
from tokenloupe.loading.hub.cache import Snapshot, snapshot_root
from tokenloupe.loading.options import LoadOptions
from tokenloupe.loading.parsing import encoding_guesses, kind_of
from tokenloupe.loading.pipeline_json import make_linear
from tokenloupe.loading.screening.bounds import ADVICE, check_tokenizer
from tokenloupe.loading.screening.settings import Setting, bears_on_ids, screen

SECONDS = 90

Source = dict[str, bytes] | Snapshot
Derivation = Callable[[LoadedTokenizer], Any]


@dataclass(frozen=True)
class Screened:
    tokenizer: LoadedTokenizer
    ignored: tuple[str, ...]
    """Settings in the files that were not used."""
    guesses: dict[str, Guess]
    """The files whose encoding had to be guessed."""


class _Lease:
    """The screened files stay on disk for as long as any tokenizer's origin holds this object."""


def load_upload(given: Mapping[str, bytes], options: LoadOptions) -> Screened:
    """Load uploaded files as a tokenizer of the visitor's own."""
    if not given:
        raise TokenloupeError("No file was given.", "Choose a tokenizer's files first.")
    label = listing([quoted(name, 100) for name in given])
    check_size(label, sum(map(len, given.values())))
    return _load_in_worker(label, dict(given), options, None, "jobs")


def load_visitors_checkpoint(snapshot: Snapshot, options: LoadOptions, derive: Derivation) -> LoadedTokenizer:
    """Load a checkpoint that a visitor named. The worker also computes `tokenizer.derived(derive)`."""
    return _load_in_worker(str(snapshot.address), snapshot, options, derive, "loading").tokenizer


def _load_in_worker(
    label: str, source: Source, options: LoadOptions, derive: Derivation | None, pool: PoolName
) -> Screened:
    scratch, lease = Path(tempfile.mkdtemp(prefix="tokenloupe-")), _Lease()
    remove_files = weakref.finalize(lease, shutil.rmtree, scratch, ignore_errors=True)
    try:
        overrun = Message(
            f"{label} took more time or memory to load than a visitor's tokenizer is allowed.", f"{ADVICE}"
        )
        screened, derived = run_isolated(
            _prepare, source, options, scratch, derive, seconds=SECONDS, overrun_message=overrun, pool=pool
        )
    except BaseException:
        remove_files()
        raise
    tokenizer = replace(screened.tokenizer, origin=replace(screened.tokenizer.origin, lease=lease))
    if derive:
        tokenizer.remember(derive, derived)
    return replace(screened, tokenizer=tokenizer)


def _prepare(source: Source, options: LoadOptions, scratch: Path, derive: Derivation | None) -> tuple[Screened, Any]:
    from huggingface_hub import constants

    constants.HF_HUB_OFFLINE = True  # Some of transformers' classes would fetch further files by themselves.
    given = read_folder(source.folder) if isinstance(source, Snapshot) else from_loose(source)
    files, left_out = screen(given)
    if isinstance(source, Snapshot):
        tokenizer = _load_checkpoint(source, files, left_out, options, scratch)
    else:
        tokenizer = _load_own(source, files, options, scratch)
    if tokenizer.has_backend:
        make_linear(tokenizer.backend)
    tokenizer = replace(tokenizer)  # A copy has nothing cached about the slow patterns.
    check_tokenizer(tokenizer)
    for folder in scratch.iterdir():
        if tokenizer.origin.folder and not tokenizer.origin.folder.is_relative_to(folder):
            shutil.rmtree(folder)
    screened = Screened(tokenizer, tuple(map(str, left_out[:20])), encoding_guesses(given))
    return screened, derive and derive(tokenizer)


def _load_own(given: dict[str, bytes], files: Files, options: LoadOptions, scratch: Path) -> LoadedTokenizer:
    """Load an upload under the name of the file that holds its vocabulary. Its snippets load the saved zip."""
    order = ("pipeline", "tekken", "ranks", "SentencePiece", "BPE vocabulary", "word list", "merges", None)
    name = visible(min(given, key=lambda name: order.index(kind_of(name, given[name])))[:60])
    loaded = assemble(name, files, options, partial(_place, scratch))
    return replace(loaded, origin=replace(loaded.origin, kind="custom", source=folder_name(loaded.name), options={}))


def _load_checkpoint(
    snapshot: Snapshot, files: Files, left_out: list[Setting], options: LoadOptions, scratch: Path
) -> LoadedTokenizer:
    """Load a checkpoint from a cache of its own, since transformers picks some classes by the Hub name.

    The result goes by that name, so it is refused if a setting that was left out could have changed its IDs.
    """
    copy = replace(snapshot, root=snapshot_root(snapshot.address.name, snapshot.commit, scratch))
    write_files(files, copy.folder)
    try:
        tokenizer = load_snapshot(copy, options, partial(_place, scratch))
    except TokenloupeError:
        _refuse_without(snapshot, [setting for setting in left_out if bears_on_ids(setting, None)])
        raise
    _refuse_without(snapshot, [setting for setting in left_out if bears_on_ids(setting, tokenizer)])
    return tokenizer


def _refuse_without(snapshot: Snapshot, needed: list[Setting]) -> None:
    if needed:
        raise TokenloupeError(
            f"{snapshot.address} was refused: it relies on {listing(list(map(str, needed)))}, which could name a file "
            "on this server.",
            f"{ADVICE}",
        )


def _place(scratch: Path, _: Files, convert: Callable[[], Files]) -> Path:
    return write_files(convert(), Path(tempfile.mkdtemp(dir=scratch)))
