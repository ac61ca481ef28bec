"""Find a word, a stop string or a response marker: its IDs alone, and at each place in the input."""

from collections.abc import Sequence

from components.explore.input_boxes import box
from components.shell.state import workspace
from components.shell.state.explore import ExploreState
from components.shell.state.visit import get_text
from components.widgets import chips, notices, word_grid
from components.widgets.chips import Chip, Line
from tokenloupe.core.escapes import unescape
from tokenloupe.core.pieces import piece_of
from tokenloupe.core.wording import count
from tokenloupe.encoding.result import Encoded
from tokenloupe.explaining.search import Match, find_string

_MAX_LISTED = 4
_MAX_CHIPS = 40


def is_open() -> bool:
    return ExploreState.current().finds and not workspace.current().present


def find_box() -> None:
    if is_open():
        placeholder = r"A word, a stop string or a response marker. \n is a line feed, and \\ a backslash."
        box("Find", "find", placeholder=placeholder, rows=1, is_code=True)
        chips.slot("found")
        word_grid.slots("word_forms")
        notices.slot("find_error")


def fill(result: Encoded) -> list[tuple[int, range]]:
    """List the places, those with other IDs first. Returns the row and the positions of each, to outline."""
    if not (string := unescape(get_text("find"))):
        return []
    with notices.catching("find_error"):
        search = find_string(result, string)
        listed = sorted(search.matches, key=lambda match: match.is_same)[:_MAX_LISTED]
        lines = [Line(_chips(result, search.input_ids), "As typed", note=search.summary)]
        lines += [
            Line(_chips(result, one.input_ids, one.is_same), _place(result, one), note=one.note) for one in listed
        ]
        if unlisted := search.total - len(listed):
            lines.append(Line([], note=f"And {count(unlisted, 'more place')}."))
        if search.word:
            word_grid.word_grid(result.tokenizer, search.word, key="word_forms")
        chips.chip_lines(lines, key="found")
        return [
            (match.row, range(match.position, match.position + len(match.input_ids)))
            for match in search.matches
            if match.row is not None and match.position is not None
        ]
    return []


def _chips(result: Encoded, ids: Sequence[int], is_same: bool = True) -> list[Chip]:
    pieces = ((one, piece_of(result.tokenizer, one)) for one in ids[:_MAX_CHIPS])
    drawn = [Chip(piece.marker + piece.label, "kept" if is_same else "focus", [str(one)]) for one, piece in pieces]
    return [*drawn, Chip("…", "faint")] if len(ids) > _MAX_CHIPS else drawn


def _place(result: Encoded, match: Match) -> str:
    if match.position is None or match.row is None:
        return f"At character {match.start:,}"
    return f"At position {match.position:,}" + (f" of row {match.row + 1:,}" if len(result.rows) > 1 else "")
