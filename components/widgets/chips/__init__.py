"""Labelled lines of small literal boxes: the stages, diffs, steps and alignments of the Explore tabs."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Literal

from components.shell.browser import declare

_mount = declare(__file__)

Look = Literal["kept", "added", "removed", "special", "unknown", "focus", "faint"]


@dataclass(frozen=True)
class Chip:
    text: str
    look: Look = "kept"
    under: Sequence[str] = ()
    """Small print beneath it, such as its ID."""


@dataclass(frozen=True)
class Line:
    chips: Sequence[Chip]
    label: str = ""
    sublabel: str = ""
    note: str = ""
    running: bool = False
    """Draw the chips as running text, as for a diff."""


def chip_lines(lines: Sequence[Line], *, key: str, stepper: bool = False) -> None:
    """With `stepper`, the lines are steps that can be revealed one at a time."""
    _mount(key=key, data={"lines": [asdict(line) for line in lines], "stepper": stepper})
