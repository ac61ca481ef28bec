"""The colours of tokens and their marks, for the page, figures, notebooks and terminals.

The page gets them as CSS variables, and follows the visitor's theme. Figures and notebooks use the light ones.
"""

from typing import NamedTuple


class Colour(NamedTuple):
    light: str
    dark: str


class Fill(NamedTuple):
    """A token's background."""

    light: str
    dark: str
    terminal: int
    """A like colour among a terminal's 256. Black text reads well on it, whether the terminal is light or dark."""


# Neighbouring tokens take these in turn. The hues are Okabe and Ito's, which colour-blind readers can tell apart.
HUES = (
    Fill("#cfe6fa", "#1d4263", 153),
    Fill("#fde3b0", "#5e4310", 223),
    Fill("#c6efdf", "#134d3d", 158),
    Fill("#f5d9ea", "#5b2f4a", 225),
    Fill("#f8f3b4", "#4c4914", 229),
    Fill("#dedcfb", "#3a3770", 189),
)
NEUTRAL = Fill("#e6ebf2", "#283144", 254)
REMOVED = Colour("#fde2e2", "#55252b")
SPECIAL = Colour("#334155", "#cbd5e1")
ON_SPECIAL = Colour("#ffffff", "#0f172a")
MUTED = Colour("#475569", "#b9c4d6")
DANGER = Colour("#b91c1c", "#ffa3a3")
WARNING = Colour("#c26a00", "#f0a93b")
SUCCESS = Colour("#00795a", "#4fd1a5")
ACCENT = Colour("#1d4ed8", "#93b8ff")
HIGHLIGHT = Colour("#a9cdff", "#2f5ba3")

# The page takes these from Streamlit's theme, in .streamlit/config.toml. Figures and notebooks are drawn without
# Streamlit, so they need this copy of its light theme. A test keeps the two equal.
INK, PAPER, SHADED_PAPER = "#0f172a", "#ffffff", "#f6f8fb"
BAR, TRUNCATED_BAR = "#0072b2", "#e69f00"

# Only figures and notebooks use these. A notebook's page can be light or dark, and they show on both.
EDGE, ERROR_EDGE, WARNING_EDGE, COMPLETION_EDGE = "#94a3b8", "#dc2626", "#d97706", "#3b82f6"


def css_variables() -> str:
    """Write the CSS rule that gives the page its colours, such as `--tl-muted: light-dark(#475569, #b9c4d6)`."""
    colours: dict[str, Colour | Fill] = {
        **{f"colour-{number}": hue for number, hue in enumerate(HUES)},
        "neutral": NEUTRAL,
        "removed": REMOVED,
        "special": SPECIAL,
        "on-special": ON_SPECIAL,
        "muted": MUTED,
        "danger": DANGER,
        "warning": WARNING,
        "success": SUCCESS,
        "accent": ACCENT,
        "highlight": HIGHLIGHT,
    }
    variables = (f"--tl-{name}: light-dark({colour.light}, {colour.dark});" for name, colour in colours.items())
    return f":root {{ {' '.join(variables)} }}"
