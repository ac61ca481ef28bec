"""An audit as plain text for a terminal, drawn from the same figures as the JSON."""

import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any

from tokenloupe.core.wording import count, quoted, visible

PADDING_NAMES = {"fixed": "To max length", "per_batch": "To each batch's longest", "length_sorted": "Sorted by length"}
_MAX_LINES = 10
_BAR_WIDTH = 30
Report = Mapping[str, Any]


def percent(part: float, whole: float) -> str:
    """Never 0.0% for something, nor 100.0% for less than everything."""
    shown = f"{part / whole if whole else 0:.1%}"
    return "<0.1%" if part and shown == "0.0%" else ">99.9%" if part < whole and shown == "100.0%" else shown


def describe_problems(counts: Mapping[Any, int]) -> str:
    """For example "Left out: 2 blank lines, 1 malformed row." Nothing if all is well."""
    nouns = {"blank": "blank line", "empty": "empty row", "malformed": "malformed row"}
    left_out = ", ".join(count(counts[kind], noun) for kind, noun in nouns.items() if counts.get(kind))
    kept = (
        f"Audited as far as they go: {count(counts['incomplete'], 'incomplete row')}."
        if counts.get("incomplete")
        else ""
    )
    return f"{f'Left out: {left_out}.' if left_out else ''} {kept}".strip()


def to_text(report: Report) -> str:
    sections = [_headline(report), _problems(report), _histogram(report), _losses(report)]
    sections += [_group(column, values) for column, values in report["groups"].items()]
    sections += [*_words(report), _padding(report), _duplicates(report)]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _headline(report: Report) -> list[str]:
    rows, tokens, advice, limit = report["rows"], report["tokens"], report["recommendation"], report["model_limit"]
    columns = " + ".join(quoted(report["columns"][part]) for part in ("text", "pair") if report["columns"][part])
    lines = [
        f"{count(rows, 'row')} of {columns}, {count(tokens, 'token')} with {report['checkpoint']}",
        "Length: " + ", ".join(f"{name} {value:,}" for name, value in report["length"].items()),
        f"Unknown: {count(report['unknown_tokens'], 'token')} in {count(report['unknown_rows'], 'row')}",
    ]
    if report["max_length"]:
        cut, dropped = report["truncated_rows"], report["dropped_tokens"]
        lines.append(
            f"At max length {report['max_length']:,}: {count(cut, 'row')} truncated ({percent(cut, rows)}), "
            f"{count(dropped, 'token')} dropped ({percent(dropped, tokens)})"
        )
        if limit and report["max_length"] > limit:
            lines.append(f"That is more than the {limit:,} tokens that the model accepts.")
    return [*lines, f"Recommended max length: {advice['max_length']:,}. {advice['reason']}", *report["notes"]]


def _problems(report: Report) -> list[str]:
    problems = sorted(report["problems"], key=lambda one: one["kind"] == "blank")
    lines = [f"  {visible(one['file'])}, {one['unit']} {one['line']:,} {one['reason']}" for one in problems]
    return [describe_problems(report["problem_counts"]), *_shortened(lines)] if lines else []


def _histogram(report: Report) -> list[str]:
    tallest = max(one["rows"] for one in report["histogram"])
    rows = [
        [f"{one['start']:,}-{one['end']:,}", f"{one['rows']:,}", "#" * -(-one["rows"] * _BAR_WIDTH // tallest)]
        for one in report["histogram"]
    ]
    return _table(["Tokens", "Rows", ""], rows, left=(0, 2))


def _losses(report: Report) -> list[str]:
    rows = [
        [
            f"{one['max_length']:,}",
            *_with_share(one["truncated_rows"], report["rows"]),
            *_with_share(one["dropped_tokens"], report["tokens"]),
        ]
        for one in report["losses"]
    ]
    return _table(["Max length", "Rows cut", "", "Tokens dropped", ""], rows)


def _group(column: str, values: Report) -> list[str]:
    rows = [
        [
            value,
            f"{one['rows']:,}",
            *_with_share(one["truncated_rows"], one["rows"]),
            *_with_share(one["unknown_tokens"], one["tokens"]),
        ]
        for value, one in values.items()
    ]
    header, *lines = _table([f"By {column}", "Rows", "Rows cut", "", "Unknown tokens", ""], rows)
    return [header, *_shortened(lines, most=20)]


def _words(report: Report) -> list[list[str]]:
    unknown = [[one["text"], f"{one['count']:,}"] for one in report["unknown_words"][:_MAX_LINES]]
    split = [[one["text"], f"{one['count']:,}", " ".join(one["tokens"])] for one in report["fragmented_words"]]
    note = [] if report["words_complete"] else ["There were too many distinct words to rank them all."]
    return [
        _table(["Unknown text", "Count"], unknown),
        _table(["Most fragmented", "Count", "Tokens"], split[:_MAX_LINES], left=(0, 2)) + note,
    ]


def _padding(report: Report) -> list[str]:
    rows = [
        [PADDING_NAMES[name], f"{one['positions']:,}", *_with_share(one["pad_tokens"], one["positions"])]
        for name, one in report["padding"].items()
    ]
    return _table([f"Padding, in batches of {report['batch_size']:,}", "Positions", "Wasted", ""], rows)


def overlap_name(split: str, earlier_split: str) -> str:
    if split != earlier_split:
        return f"{split} rows also in {earlier_split}"
    return "repeated rows" if split == "all" else f"repeated within {split}"


def _duplicates(report: Report) -> list[str]:
    rows = [
        [overlap_name(one["split"], one["earlier_split"]), f"{one['same_text']:,}", f"{one['same_ids']:,}"]
        for one in report["duplicates"]
    ]
    return _table(["Duplicates", "Same text", "Same IDs"], rows)


def _with_share(part: int, whole: int) -> list[str]:
    return [f"{part:,}", percent(part, whole)]


def _shortened(lines: list[str], most: int = _MAX_LINES) -> list[str]:
    return lines if len(lines) <= most else [*lines[:most], f"  ... and {len(lines) - most:,} more; --json lists them"]


def _table(header: list[str], rows: list[list[str]], left: Sequence[int] = (0,)) -> list[str]:
    """Cells are made visible, so that a file's control characters never reach the terminal."""
    cells = [[visible(cell if len(cell) <= 70 else cell[:69] + "…") for cell in row] for row in [header, *rows]]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]

    def padded(place: int, cell: str) -> str:
        space = " " * (widths[place] - _width(cell))
        return cell + space if place in left else space + cell

    return ["  ".join(padded(*cell) for cell in enumerate(row)).rstrip() for row in cells] if rows else []


def _width(text: str) -> int:
    return sum(0 if unicodedata.combining(sign) else 1 + (unicodedata.east_asian_width(sign) in "WF") for sign in text)
