"""Short rows of tokens as literal text."""

from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path

import streamlit as st

from tokenloupe.explaining.pieces import show_characters

_STYLE = f"<style>{Path(__file__).with_suffix('.css').read_text(encoding='utf-8')}</style>"
MOST_CHIPS = 120


def chips(tokens: Sequence[str], *, marked: str | None = None, numbered: bool = False) -> str:
    """HTML for `show` or `table`. Tokens equal to `marked` stand out; `numbered` adds each one's place."""
    drawn = [
        f'<span class="tl-chip{" tl-chip-marked" * (token == marked)}"><bdi>{escape(show_characters(token))}</bdi>'
        f"{f' <b>{number}</b>' * numbered}</span>"
        for number, token in enumerate(tokens[:MOST_CHIPS])
    ]
    more = f"<span>and {len(tokens) - MOST_CHIPS:,} more</span>" if len(tokens) > MOST_CHIPS else ""
    return f'<div class="tl-chips">{" ".join(drawn)} {more}</div>'


def show(*rows: str) -> None:
    st.html(_STYLE + "".join(rows))


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Cells are HTML, such as `chips` returns."""
    head = "".join(f'<th scope="col">{escape(heading)}</th>' for heading in headings)
    body = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows)
    show(f'<table class="tl-chip-table"><tr>{head}</tr>{body}</table>')
