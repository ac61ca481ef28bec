"""Print a result of `encode` or `decode`."""

import argparse
import json
import sys
from collections.abc import Iterator

from tokenloupe.api import Inspection
from tokenloupe.cli.gate import add_gate_options, exit_status
from tokenloupe.core.escapes import unescape
from tokenloupe.core.wording import count, listing, quoted, visible
from tokenloupe.encoding.result import Encoded
from tokenloupe.explaining.search import Search, find_string
from tokenloupe.findings.gate import error_messages
from tokenloupe.rendering.table import id_table
from tokenloupe.rendering.terminal import coloured_pieces, takes_colour

_MAX_COLUMN_WIDTH = 24


def add_output_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--find", metavar="STRING", help="also show a stop string's IDs, alone and at each place")
    parser.add_argument("--escapes", action="store_true", help=r"read \n, \u200b and the like in texts as escapes")
    parser.add_argument("--json", action="store_true", help="print the whole result as JSON")
    add_gate_options(parser)


def report(result: Inspection, arguments: argparse.Namespace) -> int:
    """Print the result, and return the command's exit status."""
    _print_result(result, arguments)
    return exit_status(error_messages(result.findings), arguments)


def _print_result(result: Inspection, arguments: argparse.Namespace) -> None:
    """Control characters come out as escapes, so that a text cannot drive the terminal."""
    search = None
    if arguments.find is not None:
        search = find_string(result, unescape(arguments.find) if arguments.escapes else arguments.find)
    if arguments.json:
        print(json.dumps(result.to_dict() | ({"find": search.to_dict()} if search else {})))
        return
    if takes_colour(sys.stdout):
        print(coloured_pieces(result), end="\n\n")
    tables = [_table(result), *([f"labels:\n{_table(result.target)}"] if result.target else [])]
    print("\n\n".join([*tables, *map(visible, _notes(result)), *([_search_lines(search)] if search else [])]))


def _table(result: Encoded) -> str:
    columns = [
        [name, *("" if cell is None else visible(str(cell)) for cell in cells)]
        for name, cells in id_table(result).items()
    ]
    widths = [min(max(map(len, column)), _MAX_COLUMN_WIDTH) for column in columns]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in zip(*columns, strict=True))


def _notes(result: Inspection) -> Iterator[str]:
    if result.kind == "ids":
        yield from (f"text: {result.tokenizer.decode(row.input_ids)}" for row in result.rows)
    for part in filter(None, (result, result.target)):
        for row in part.rows:
            for dropped in row.dropped:
                name = part.call_texts.name(row.sample, dropped.sequence_id)
                yield f"dropped from {name}: {' '.join(dropped.tokens)}"
    yield " ".join(result.summary)
    yield from result.remarks
    for finding in result.findings:
        severity = "" if finding.severity == "warning" else f"{finding.severity}: "
        yield f"{finding.code}: {severity}{finding.message}"
    if result.tokenizer.lacks:
        yield f"This tokenizer has no Rust backend, so it lacks {listing(result.tokenizer.lacks)}."


def _search_lines(search: Search) -> str:
    lines = [f"{quoted(search.string)} alone: {search.input_ids} {' '.join(search.tokens)}", search.summary]
    for match in search.matches:
        lines.append(f"at character {match.start:,}: {match.input_ids} {' '.join(match.tokens)}  {match.note}".rstrip())
    if more := search.total - len(search.matches):
        lines.append(f"and {count(more, 'more place')}")
    return "\n".join(map(visible, lines))
