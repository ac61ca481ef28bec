"""Small literal boxes in the token view's style, as lines, steps or grids."""

from collections.abc import Sequence

from components.shell.live.browser import declare, ignore
from components.widgets.figure_menu import figure_menu
from tokenloupe.rendering.chips import Chip, Grid, GridRow, Line, Look
from tokenloupe.rendering.svg import grids_svg, lines_svg

__all__ = ["Chip", "Line", "Look", "chip_grids", "chip_lines", "slot"]

_mount = declare(__file__)
slot = _mount.slot


def chip_lines(lines: Sequence[Line], *, key: str, stepper: bool = False, figure: str = "") -> None:
    """With `stepper`, the lines are revealed one at a time.

    `figure` adds a Figure menu that draws the revealed lines, and names its file.
    """
    data = {"lines": [vars(line) | {"chips": _chips(line.chips)} for line in lines], "stepper": stepper}
    step = _mount(key=key, data=data, on_step_change=ignore).get("step")
    if figure:
        revealed = lines[: step if isinstance(step, int) and step > 0 else 1] if stepper else lines
        figure_menu(lambda: lines_svg(revealed), key=f"{key}_figure", name=figure)


def chip_grids(grids: Sequence[Grid], *, key: str, figure: str = "") -> None:
    """Side by side where they fit."""
    _mount(key=key, data={"grids": [vars(grid) | {"rows": list(map(_row, grid.rows))} for grid in grids]})
    if figure:
        figure_menu(lambda: grids_svg(grids), key=f"{key}_figure", name=figure)


def _row(row: GridRow) -> dict[str, object]:
    return {"label": row.label, "cells": list(map(_chips, row.cells))}


def _chips(chips: Sequence[Chip]) -> list[dict[str, object]]:
    """`dataclasses.asdict` would take longer than all the rest of a keystroke."""
    return list(map(vars, chips))
