"""Small helpers that write numbers, lists and users' text into messages and exports."""

import unicodedata
from collections.abc import Sequence

from tokenloupe.core.affixes import common_prefix

_CONTROL_NAMES = {
    "\x00": "NULL",
    "\x07": "BELL",
    "\x08": "BACKSPACE",
    "\t": "TAB",
    "\n": "LINE FEED",
    "\x0b": "VERTICAL TAB",
    "\x0c": "FORM FEED",
    "\r": "CARRIAGE RETURN",
    "\x1b": "ESCAPE",
    "\x7f": "DELETE",
    "\x85": "NEXT LINE",
}
_UNNAMED_CATEGORIES = {"Cc": "CONTROL", "Co": "PRIVATE USE", "Cs": "SURROGATE"}


def count(number: int, noun: str, plural: str | None = None) -> str:
    """Write a number with its noun.

    >>> count(1, "row"), count(1200, "row")
    ('1 row', '1,200 rows')
    """
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listing(items: Sequence[str], limit: int = 5) -> str:
    """Join items as a sentence does. Those past the limit are only counted.

    >>> listing(["a", "b", "c"]), listing(["a", "b", "c", "d"], limit=2)
    ('a, b and c', 'a, b and 2 more')
    """
    shown = [*items[:limit], f"{len(items) - limit:,} more"] if len(items) > limit else list(items)
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def differing_parts(first: Sequence[int], second: Sequence[int], limit: int = 12) -> tuple[str, str]:
    """Write two lists of IDs for a message. Long lists are shown from just before their first difference."""
    is_long = max(len(first), len(second)) > limit
    start = max(common_prefix(list(first), list(second)) - 2, 0) if is_long else 0

    def show(ids: Sequence[int]) -> str:
        opening, ending = "…, " if start else "", ", …" if len(ids) > start + limit else ""
        return f"[{opening}{', '.join(map(str, ids[start : start + limit]))}{ending}]"

    return show(first), show(second)


def visible(text: str) -> str:
    """Replace the characters that cannot be seen or printed with Python's escapes."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def quoted(text: str, limit: int = 40) -> str:
    """Put a user's text in quotes for a message. It is shortened, and invisible characters are escaped."""
    return f"“{visible(text[:limit])}{'…' if len(text) > limit else ''}”"


def character_name(character: str) -> str:
    """Name a character, as in "U+1F989 OWL"."""
    fallback = _CONTROL_NAMES.get(character) or _UNNAMED_CATEGORIES.get(unicodedata.category(character), "")
    return f"U+{ord(character):04X} {unicodedata.name(character, fallback)}".rstrip()


def first_line(error: BaseException) -> str:
    """Shorten a library's error to one line that fits inside one of our messages."""
    lines = str(error).strip().splitlines()
    return visible(lines[0][:200]).rstrip(".") if lines else type(error).__name__


def spreadsheet_text(cell: str) -> str:
    """Escape a CSV cell, so that a spreadsheet does not run it as a formula."""
    starts_like_formula = cell.startswith(("\t", "\r")) or cell.lstrip().startswith(("=", "+", "-", "@"))
    return "'" + cell if starts_like_formula else cell
