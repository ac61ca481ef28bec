"""The page, figures and notebooks all take their colours from one palette."""

import re
import tomllib

from tests.support import ROOT
from tokenloupe.rendering import palette

COLOUR = re.compile(r"#[0-9a-f]{6}\b")
PALETTE = ROOT / "tokenloupe" / "rendering" / "palette.py"


def read(folder, *patterns):
    files = [file for pattern in patterns for file in (ROOT / folder).rglob(pattern) if file != PALETTE]
    return "\n".join(file.read_text(encoding="utf-8") for file in files)


def test_no_stylesheet_script_or_renderer_repeats_a_colour_of_the_palette():
    others = read("components", "*.css", "*.js") + read("tokenloupe/rendering", "*.py")
    assert not set(COLOUR.findall(others.lower())) & set(COLOUR.findall(PALETTE.read_text(encoding="utf-8")))


def test_the_palette_defines_exactly_the_variables_that_the_page_uses():
    used = set(re.findall(r"var\((--tl-[\w-]+)", read("components", "*.css", "*.js")))
    assert used == set(re.findall(r"--tl-[\w-]+", palette.css_variables()))


def test_figures_have_the_colours_of_streamlits_theme():
    theme = tomllib.loads((ROOT / ".streamlit" / "config.toml").read_text(encoding="utf-8"))["theme"]
    light = [theme["light"][name] for name in ("textColor", "backgroundColor", "secondaryBackgroundColor")]
    assert light == [palette.INK, palette.PAPER, palette.SHADED_PAPER]
    assert theme["chartCategoricalColors"][:2] == [palette.BAR, palette.TRUNCATED_BAR]
    assert (theme["light"]["primaryColor"], theme["dark"]["linkColor"]) == palette.ACCENT
