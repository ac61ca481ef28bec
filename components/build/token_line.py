"""A row of tokens, for `chip_lines`."""

from collections.abc import Sequence

from components.widgets.chips import Chip, Line
from tokenloupe.core.pieces import show_characters

_MOST_CHIPS = 120


def token_chips(tokens: Sequence[str], *, marked: str | None = None, numbered: bool = False) -> list[Chip]:
    """Tokens equal to `marked` stand out. `numbered` writes each one's place under it."""
    chips = [
        Chip(show_characters(token), "focus" if token == marked else "kept", [str(number)] * numbered)
        for number, token in enumerate(tokens[:_MOST_CHIPS])
    ]
    return chips + [Chip(f"and {len(tokens) - _MOST_CHIPS:,} more", "faint")] * (len(tokens) > _MOST_CHIPS)


def token_line(tokens: Sequence[str], *, marked: str | None = None, numbered: bool = False) -> Line:
    return Line(token_chips(tokens, marked=marked, numbered=numbered))
