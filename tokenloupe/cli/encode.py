"""Show what the model receives for a text or a pair."""

import argparse
import json
import sys

from tokenloupe.api import Inspection, Tokenizer
from tokenloupe.cli.checkpoint_options import add_checkpoint_options, load_checkpoint
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.escapes import unescape
from tokenloupe.core.inputs import split_words
from tokenloupe.core.limits import MAX_TEXT_CHARACTERS
from tokenloupe.core.settings import DEFAULTS, STRATEGIES
from tokenloupe.core.text_files import read_text_file
from tokenloupe.core.wording import listing, visible
from tokenloupe.rendering.table import id_table

_WORDS = {"true": True, "false": False}
_MOST_INPUT_BYTES = 4 * MAX_TEXT_CHARACTERS + 4


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("text", metavar="TEXT", help="the text, or - to read it exactly from standard input")
    parser.add_argument("--pair", metavar="TEXT", help="a second text")
    parser.add_argument("--escapes", action="store_true", help=r"read \r, \u200b and the like as escapes")
    parser.add_argument("--json", action="store_true", help="print the whole result as JSON")
    add_checkpoint_options(parser)
    group = parser.add_argument_group("settings, as in transformers")
    switch = argparse.BooleanOptionalAction
    strategies = ["true", "false", *STRATEGIES, "do_not_truncate"]
    group.add_argument("--add-special-tokens", action=switch)
    group.add_argument("--max-length", type=int, metavar="N")
    group.add_argument("--truncation", nargs="?", const="true", type=str.lower, choices=strategies)
    group.add_argument("--truncation-side", choices=["right", "left"])
    group.add_argument("--return-overflowing-tokens", "--windows", action="store_true", default=None)
    group.add_argument("--stride", type=int, metavar="N")
    paddings = ["true", "false", "longest", "max_length", "do_not_pad"]
    group.add_argument("--padding", nargs="?", const="true", type=str.lower, choices=paddings)
    group.add_argument("--padding-side", choices=["right", "left"])
    group.add_argument("--pad-to-multiple-of", type=int, metavar="N")
    group.add_argument("--is-split-into-words", action="store_true", default=None, help="split at white space first")
    group.add_argument("--split-special-tokens", action=switch)
    group.add_argument("--return-token-type-ids", action=switch)


def run(arguments: argparse.Namespace) -> None:
    if arguments.text == arguments.pair == "-":
        raise TokenloupeError("Only one of the two texts can come from standard input. Give the other as an argument.")
    texts = [_read(text, arguments) for text in (arguments.text, arguments.pair) if text is not None]
    settings = {name: value for name in DEFAULTS if (value := getattr(arguments, name)) is not None}
    settings |= {name: _WORDS[settings[name]] for name in ("truncation", "padding") if settings.get(name) in _WORDS}
    result = Tokenizer.of(load_checkpoint(arguments)).inspect(*texts, **settings)
    print(json.dumps(result.to_dict()) if arguments.json else _report(result))


def _read(text: str, arguments: argparse.Namespace) -> str | list[str]:
    if text == "-":
        content = sys.stdin.buffer.read(_MOST_INPUT_BYTES + 1)
        if len(content) > _MOST_INPUT_BYTES:
            raise TokenloupeError(
                f"Standard input is over the limit of {MAX_TEXT_CHARACTERS:,} characters. Use `tokenloupe audit`."
            )
        text = read_text_file(content, "standard input")
    text = unescape(text) if arguments.escapes else text
    return split_words(text) if arguments.is_split_into_words else text


def _report(result: Inspection) -> str:
    """Control characters come out as escapes, so that a text cannot drive the terminal."""
    columns = [
        [name, *("" if cell is None else visible(str(cell)) for cell in cells)]
        for name, cells in id_table(result).items()
    ]
    widths = [min(max(map(len, column)), 24) for column in columns]
    lines = ["  ".join(map(str.ljust, line, widths)).rstrip() for line in zip(*columns, strict=True)]
    notes = [
        f"dropped from {result.inputs.name(row.sample, dropped.sequence_id)}: {' '.join(dropped.tokens)}"
        for row in result.rows
        for dropped in row.dropped
    ]
    notes += [f"{finding.code}: {finding.message}" for finding in result.findings]
    if result.tokenizer.lacks:
        notes.append(f"This tokenizer has no Rust backend, so it lacks {listing(result.tokenizer.lacks)}.")
    return "\n\n".join(["\n".join(lines), *map(visible, notes)])
