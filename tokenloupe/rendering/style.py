"""How a chip looks outside the app: the live view's light theme. Each look also differs in grey."""

import unicodedata
from typing import NamedTuple

from tokenloupe.rendering import palette
from tokenloupe.rendering.chips import Chip, Look

FILLS = tuple(hue.light for hue in palette.HUES)
PAPER, INK, EDGE = palette.PAPER, palette.INK, palette.EDGE
NEUTRAL, MUTED, SPECIAL = palette.NEUTRAL.light, palette.MUTED.light, palette.SPECIAL.light
DANGER, ACCENT = palette.DANGER.light, palette.ACCENT.light
CODE_FONT = "'Source Code Pro', Consolas, Menlo, 'Liberation Mono', 'DejaVu Sans Mono', monospace"
TEXT_FONT = "'Source Sans 3', 'Segoe UI', Helvetica, Arial, sans-serif"
PIECE_SIZE, SMALL_SIZE = 16, 13


class Style(NamedTuple):
    fill: str
    ink: str = INK
    edge: str = EDGE
    outline: str = ""
    """A CSS border style, for an edge that means something."""
    is_bold: bool = False
    is_struck: bool = False


_STYLES: dict[Look, Style] = {
    "special": Style(SPECIAL, palette.ON_SPECIAL.light, SPECIAL, is_bold=True),
    "typed": Style(PAPER, INK, SPECIAL, "solid", is_bold=True),
    "unknown": Style(PAPER, DANGER, DANGER, "dashed", is_bold=True),
    "marker": Style(PAPER, INK, MUTED, "dotted"),
    "padding": Style(PAPER, MUTED, EDGE, "dotted"),
    "dropped": Style(palette.SHADED_PAPER, MUTED, NEUTRAL, is_struck=True),
    "removed": Style(palette.REMOVED.light, is_struck=True),
    "added": Style(FILLS[2], is_bold=True),
    "faint": Style(PAPER, MUTED, PAPER),
}


def style_of(chip: Chip) -> Style:
    if chip.look == "focus":
        return Style(FILLS[chip.colour or 0], INK, ACCENT, "solid", is_bold=True)
    return _STYLES.get(chip.look) or Style(NEUTRAL if chip.colour is None else FILLS[chip.colour])


def lane_fill(lane: str, value: str) -> str | None:
    fills = {("attention_mask", "1"): NEUTRAL, ("token_type_ids", "0"): FILLS[0], ("token_type_ids", "1"): FILLS[1]}
    return fills.get((lane, value))


def text_width(text: str, size: float) -> float:
    """A generous estimate, since the fonts are those of whoever opens the figure."""
    return size * sum(map(_character_width, text))


def _character_width(character: str) -> float:
    category = unicodedata.category(character)
    if category in ("Mn", "Me", "Cf"):
        return 0
    if character < "\u0600" or character in "␣↵⇥␍⟨⟩–“”’…▁":
        return 0.62
    if category == "So":
        return 1.3
    if unicodedata.east_asian_width(character) in "WF":
        return 1.05
    # Arabic and Thai letters are narrow, and those of southern India wide.
    return 1.25 if "\u0b80" <= character < "\u0e00" else 0.85
