"""Find the max length that suits a data set, and see whose text it cuts."""

import argparse
import atexit
import gc
import json
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import fields, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from tokenloupe.auditing import Columns, DataFile, Progress, audit
from tokenloupe.auditing.export import write_rows
from tokenloupe.auditing.ready_code import datasets_code, pytorch_code
from tokenloupe.auditing.report import to_dict
from tokenloupe.auditing.scan import special_tokens
from tokenloupe.auditing.summary import DEFAULT_BATCH_SIZE, check_settings
from tokenloupe.auditing.text_report import to_text
from tokenloupe.cli.checkpoint_options import add_checkpoint_options, load_checkpoint
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.limits import MAX_LENGTH
from tokenloupe.core.wording import quoted
from tokenloupe.data.data_file import FORMATS, ReadOptions

_ALLOCATIONS_PER_COLLECTION = 2_000_000
_CLEAR_LINE = "\r\x1b[K"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="CSV, TSV, JSON, JSON Lines, Parquet, Excel or lines; or gzipped")
    parser.add_argument("--max-length", type=int, metavar="N", help="default: the tokenizer's limit")
    parser.add_argument("--batch-size", type=int, default=DEFAULT_BATCH_SIZE, metavar="N", help="default: %(default)s")
    add_checkpoint_options(parser)

    add = parser.add_argument_group("columns").add_argument
    add("--text-column", metavar="C", help="default: guessed")
    add("--pair-column", metavar="C", help="the second text of each pair")
    add("--group-by", metavar="C", action="append", default=[], help="a label or slice column; may be repeated")
    add("--split-column", metavar="C", help="the column that says train or test")
    add("--test-file", metavar="FILE", help="a second file, as the test split")

    add = parser.add_argument_group("reading", "Each is worked out from the file unless given.").add_argument
    add("--format", choices=FORMATS, help="csv includes TSV, and json includes JSON Lines")
    add("--encoding", metavar="NAME", help="such as utf-8, cp1251 or shift_jis")
    add("--delimiter", metavar="D", help="a character, or comma, semicolon, tab, pipe or none")
    add("--header-line", type=int, metavar="N", help="counted from 1; 0 if there is no header")
    add("--quotes", action=argparse.BooleanOptionalAction, help="whether quotation marks enclose fields")
    add("--sheet", metavar="NAME", help="a workbook's sheet, or the key of a JSON object's records")

    output = parser.add_argument_group("output")
    output.add_argument(
        "--rows-csv", type=Path, metavar="PATH", help="also write each row's results to a .csv or .csv.gz"
    )
    form = output.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print the summary as JSON")
    form.add_argument("--code", choices=("datasets", "pytorch"), help="print training code for these settings")


@contextmanager
def _rare_collections() -> Iterator[None]:
    """Python's collector walks all of transformers again and again, at exit too, and rows make no cycles to find."""
    thresholds = gc.get_threshold()
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    atexit.register(gc.freeze)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


@_rare_collections()
def run(arguments: argparse.Namespace) -> None:
    options = ReadOptions(**{field.name: getattr(arguments, field.name) for field in fields(ReadOptions)})
    file = DataFile(Path(arguments.file), arguments.file, options)
    test_file = replace(file, path=Path(arguments.test_file), name=arguments.test_file) if arguments.test_file else None
    columns = Columns(arguments.text_column, arguments.pair_column, tuple(arguments.group_by), arguments.split_column)
    for one in filter(None, [file, test_file]):
        _check_paths(one, arguments.rows_csv)
    tokenizer = load_checkpoint(arguments)
    max_length = arguments.max_length
    if max_length is None and tokenizer.max_length:
        max_length = min(tokenizer.max_length, MAX_LENGTH)
    check_settings(max_length, arguments.batch_size, special_tokens(tokenizer, pairs=columns.pair is not None))

    with ExitStack() as stack:
        stack.callback(_show, "")
        texts = None
        if arguments.rows_csv:
            texts = Path(stack.enter_context(TemporaryDirectory(prefix="tokenloupe-")), "texts")
        result = audit(tokenizer, file, columns, test_file=test_file, texts_path=texts, report=_show_progress)
        if texts:
            write_rows(result, texts, max_length, arguments.rows_csv)

    if arguments.code == "datasets":
        print(datasets_code(tokenizer, result, max_length), end="")
    elif arguments.code == "pytorch":
        print(pytorch_code(tokenizer, result, max_length, arguments.batch_size), end="")
    else:
        report = to_dict(result, max_length, arguments.batch_size)
        print(json.dumps(report, indent=2) if arguments.json else to_text(report))


def _check_paths(file: DataFile, output: Path | None) -> None:
    """Before the tokenizer is loaded, so that a mistyped path costs no wait."""
    with file.open():
        pass
    if output and not output.parent.is_dir():
        raise TokenloupeError(f"There is no folder {quoted(str(output.parent), 200)} for --rows-csv. Check the path.")
    if output and output.exists() and output.samefile(file.path):
        raise TokenloupeError(f"--rows-csv would overwrite the data set {file.title}. Give another path.")


def _show_progress(progress: Progress) -> None:
    _show(f"{progress.share:.0%}, {progress.rows:,} rows (Ctrl+C stops)")


def _show(status: str) -> None:
    if sys.stderr.isatty():
        print(_CLEAR_LINE + status, end="", file=sys.stderr, flush=True)
