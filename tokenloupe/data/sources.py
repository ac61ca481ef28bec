"""From what the user names, such as a folder, a pattern or standard input, to the files of a data set."""

import glob
import re
import shutil
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.wording import listing, quoted
from tokenloupe.data.data_file import DataFile, ReadOptions
from tokenloupe.data.formats import SUFFIXES

STANDARD_INPUT = "-"
_BESIDE_THE_DATA = re.compile(
    r"(state|dataset_dict|dataset_infos?)\.json|(readme|licen[cs]e|notice)(\..*)?|cache-\w+\.arrow", re.IGNORECASE
)
_SPLIT_NAME = re.compile(r"(?<![a-z])(train(?:ing)?|dev|val(?:id(?:ation)?)?|test)(?![a-z])")


def find_files(sources: Sequence[str], options: ReadOptions, scratch: Callable[[], Path]) -> list[DataFile]:
    """Each file once, in order. A pipe can be read only once, so it is first copied into a `scratch()` folder."""
    files: dict[Path, DataFile] = {}
    for source in sources:
        if source == STANDARD_INPUT or Path(source).is_fifo():
            found = [DataFile(_copy(source, scratch() / "input"), source, options)]
        elif Path(source).is_dir():
            found = _in_folder(Path(source), options)
        else:
            # Windows' shells leave patterns to the program.
            is_pattern = not Path(source).exists() and re.search(r"[*?[]", source)
            names = glob.glob(source, recursive=True) if is_pattern else [source]  # noqa: PTH207 (it may be absolute)
            if not names:
                raise TokenloupeError(f"No file matches {quoted(source, 200)}.", "Check the pattern.")
            found = [DataFile(Path(name), name, options) for name in sorted(names, key=_natural_order)]
        files |= {file.path.resolve(): file for file in found if not (len(found) > 1 and file.path.is_dir())}
    return with_named_splits(list(files.values()))


def with_named_splits(files: Sequence[DataFile]) -> list[DataFile]:
    """Files named like train-0.jsonl and test-0.jsonl are splits, if every file is named so and they differ."""
    if len(files) < 2 or any(file.split for file in files):
        return list(files)
    splits = [(_SPLIT_NAME.findall(file.name.lower()) or [None])[-1] for file in files]
    if None in splits or len(set(splits)) == 1:
        return list(files)
    return [replace(file, split=split) for file, split in zip(files, splits, strict=True)]


def is_beside_the_data(name: str) -> bool:
    """Whether it is a file that describes a data set, and holds none of its rows."""
    return bool(_BESIDE_THE_DATA.fullmatch(name))


def _in_folder(folder: Path, options: ReadOptions) -> list[DataFile]:
    paths = [
        path
        for path in sorted(folder.rglob("*"), key=lambda path: _natural_order(str(path)))
        if path.is_file() and not is_beside_the_data(path.name)
        if not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
    ]
    files = [DataFile(path, str(path), options) for path in paths]
    # Beside tables, a .txt file is a list of labels or a note.
    files = [file for file in files if file.suffix in SUFFIXES] or [f for f in files if f.suffix in (".txt", ".xls")]
    kinds = sorted({file.suffix for file in files})
    if not kinds:
        raise TokenloupeError(f"The folder {quoted(str(folder), 200)} holds no data file.", "Give the path of one.")
    if len(kinds) > 1:
        raise TokenloupeError(
            f"The folder {quoted(str(folder), 200)} holds {listing(kinds)} files, which may be copies of each other.",
            f"Name the files, or give a pattern such as {quoted(str(folder / f'*{kinds[0]}*'), 200)}.",
        )
    if (folder / "dataset_dict.json").exists():  # `save_to_disk` gives each split a folder.
        return [replace(file, split=file.path.relative_to(folder).parts[0]) for file in files]
    return files


def _copy(source: str, target: Path) -> Path:
    if source == STANDARD_INPUT and sys.stdin.isatty():
        raise TokenloupeError("Nothing is piped to standard input.", "Pipe the data in, or give the path of a file.")
    with target.open("wb") as copy, sys.stdin.buffer if source == STANDARD_INPUT else Path(source).open("rb") as stream:
        shutil.copyfileobj(stream, copy)
    return target


def _natural_order(name: str) -> str:
    """part-2 comes before part-10."""
    return re.sub(r"\d+", lambda number: number[0].zfill(12), name)
