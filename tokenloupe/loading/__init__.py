"""Turn a Hub name or a path into a tokenizer. Nothing here runs remote code or fetches model weights."""

import os
from dataclasses import replace
from functools import partial
from pathlib import Path

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import quoted, visible
from tokenloupe.loading.assembly import adjust, assemble
from tokenloupe.loading.converted import keep
from tokenloupe.loading.files import read_file, read_folder
from tokenloupe.loading.hub import load_from_hub
from tokenloupe.loading.options import LoadOptions

_FILE_SUFFIXES = (".json", ".txt", ".bpe", ".model", ".spm", ".zip")


def load(
    source: str | os.PathLike[str],
    *,
    revision: str | None = None,
    preset: str | None = None,
    do_lower_case: bool | None = None,
    unk_token: str | None = None,
    sep_token: str | None = None,
    pad_token: str | None = None,
    cls_token: str | None = None,
    mask_token: str | None = None,
    need_token_type_id: bool | None = None,
    add_two_sep_token_inter: bool | None = None,
    add_prefix_space: bool | None = None,
) -> LoadedTokenizer:
    """Load a tokenizer from a Hub name, a saved folder or its zip, or a vocabulary file.

    `preset` is "skep", "skep-roberta" or "bigbird". Special tokens must be in the vocabulary. An option left as None
    follows the files or the preset.
    """
    if not isinstance(source, str | os.PathLike) or not str(source).strip():
        raise TokenloupeError("Name a checkpoint, such as google-bert/bert-base-uncased, or give a path.")
    options = LoadOptions(
        preset=preset,
        do_lower_case=do_lower_case,
        unk_token=unk_token,
        sep_token=sep_token,
        pad_token=pad_token,
        cls_token=cls_token,
        mask_token=mask_token,
        need_token_type_id=need_token_type_id,
        add_two_sep_token_inter=add_two_sep_token_inter,
        add_prefix_space=add_prefix_space,
    )
    path = os.path.expanduser(source)  # noqa: PTH111 (Path's methods raise on odd names, and these do not)
    if os.path.isdir(path) or os.path.isfile(path):  # noqa: PTH112, PTH113
        if revision is not None:
            raise TokenloupeError(f"{quoted(path, 200)} is a path, and only Hub names have revisions. Leave it out.")
        return _load_path(Path(path), options)
    if not isinstance(source, str) or source.startswith(("/", ".", "~")) or source.endswith(_FILE_SUFFIXES):
        raise TokenloupeError(f"There is no file or folder at {quoted(str(source), 200)}. Check the path.")
    return _load_hub(source, revision, options)


def _load_path(path: Path, options: LoadOptions) -> LoadedTokenizer:
    if path.is_dir():
        folder = path.resolve()
        return assemble(name := visible(folder.name), read_folder(folder), options, partial(keep, name), folder)
    return assemble(name := visible(path.name), read_file(path), options, partial(keep, name))


def _load_hub(name: str, revision: str | None, options: LoadOptions) -> LoadedTokenizer:
    if options.given().keys() <= {"add_prefix_space"}:
        return load_from_hub(name, revision=revision, options=options.given())
    plain = load_from_hub(name, revision=revision)
    assert plain.origin.folder is not None
    files, place = read_folder(plain.origin.folder), partial(keep, plain.name)
    changed = assemble(plain.name, files, options, place) if options.preset else adjust(plain, files, options, place)
    return replace(changed, origin=replace(changed.origin, commit=plain.origin.commit))
