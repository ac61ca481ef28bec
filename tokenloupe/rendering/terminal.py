"""A result's pieces in colour, for a terminal."""

import os
from typing import TextIO

from tokenloupe.encoding.result import Encoded
from tokenloupe.rendering import palette
from tokenloupe.rendering.chips import Chip
from tokenloupe.rendering.layout import left_out, token_cells
from tokenloupe.rendering.view_model import view_of

_CODES = {"special": "1;7", "typed": "1;4", "unknown": "1;31", "marker": "2", "padding": "2;3", "dropped": "2;9"}


def takes_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def coloured_pieces(result: Encoded) -> str:
    """One line for each row. Control characters come out as signs, so that a text cannot drive the terminal."""
    view, lines = view_of(result, layout="prose"), []
    for row in view.rows:
        line = ""
        for cell in token_cells(view, row):
            if line and (cell.starts_line or not cell.chips[0].continues):
                line += "\n" if cell.starts_line else " "
            elif line:
                line += "·"
            line += "·".join(map(_paint, cell.chips))
        lines += [row.title, line]
    return "\n".join(filter(None, [*lines, left_out(view)]))


def _paint(chip: Chip) -> str:
    fill = palette.NEUTRAL if chip.colour is None else palette.HUES[chip.colour]
    code = _CODES.get(chip.look) or f"38;5;16;48;5;{fill.terminal}"
    return f"\x1b[{code}{';4' if chip.underlined else ''}m{chip.text}\x1b[0m"
