"""A labelled grid of cells, drawn with Altair."""

import copy
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import altair as alt
import pandas as pd
import streamlit as st

# Light fills under dark text read the same in both themes. Every cell is labelled, so colour is never the only sign.
FILLS = {
    "blue": "#cfe6fa",
    "orange": "#fde3b0",
    "green": "#c6efdf",
    "pink": "#f5d9ea",
    "dark": "#475569",
    "blank": "#eef1f5",
}
_INK = "#0f172a"
_STYLE = f"<style>{Path(__file__).with_suffix('.css').read_text(encoding='utf-8')}</style>"


class Cell(NamedTuple):
    row: str
    column: str
    value: str
    meaning: str
    note: str = ""
    """Small print above the value."""


class Layout(NamedTuple):
    legend: tuple[tuple[str, str], ...]
    """Each meaning, with the name of its fill."""
    rows_title: str = "row"
    columns_title: str = "position"
    cell_width: int = 56
    cell_height: int = 24
    slanted: bool = False
    has_legend: bool = True


def heat_map(cells: Sequence[Cell], layout: Layout, *, key: str, description: str) -> None:
    present = {cell.meaning for cell in cells}
    shown = layout._replace(legend=tuple(entry for entry in layout.legend if entry[0] in present))
    spec = copy.deepcopy(_spec(shown, any(cell.note for cell in cells))) | {"description": description}
    st.html(_STYLE)
    with st.container(key=f"heat_map_{key}"):
        st.vega_lite_chart(pd.DataFrame(cells, columns=list(Cell._fields)), spec, width="content")


def window(length: int, most: int, noun: str, *, key: str, first: int = 0) -> range:
    """The part of an axis to draw. A longer one gets a slider, whose numbers start at `first`."""
    if length <= most:
        return range(length)
    label = f"Showing {most} of {length:,} {noun}s, from {noun}"
    start = st.slider(label, first, length - most + first, key=f"{key}_{noun}") - first
    return range(start, start + most)


@lru_cache(maxsize=128)
def _spec(layout: Layout, has_notes: bool) -> dict[str, Any]:
    """Without data, and kept: building a chart with Altair is too slow to repeat on every keystroke."""
    meanings = [meaning for meaning, _ in layout.legend]
    bare: dict[str, Any] = {
        "ticks": False,
        "titlePadding": 4,
        "domain": False,
        "grid": False,
        "labelOverlap": False,
        "labelLimit": 110,
        "labelPadding": 5,
    }
    slant: dict[str, Any] = {"labelAngle": -60, "labelAlign": "left", "labelBaseline": "middle"}
    upright: dict[str, Any] = {"labelAngle": 0}
    columns = alt.Axis(orient="top", titleAnchor="start", **(slant if layout.slanted else upright), **bare)
    grid = alt.Chart().encode(
        x=alt.X("column:O", sort=None, title=layout.columns_title or None, axis=columns),
        y=alt.Y("row:O", sort=None, title=layout.rows_title or None, axis=alt.Axis(**bare)),
        tooltip=[
            alt.Tooltip("row:O", title=layout.rows_title or "row"),
            alt.Tooltip("column:O", title=layout.columns_title or "position"),
            *([alt.Tooltip("note:N", title="token")] if has_notes else []),
            alt.Tooltip("value:N"),
            alt.Tooltip("meaning:N"),
        ],
    )
    fills = alt.Scale(domain=meanings, range=[FILLS[fill] for _, fill in layout.legend])
    legend = alt.Legend(title=None, orient="bottom", offset=6, symbolStrokeColor="#94a3b8", symbolStrokeWidth=1)
    dark = [meaning for meaning, fill in layout.legend if fill == "dark"]
    ink = alt.when(alt.FieldOneOfPredicate(field="meaning", oneOf=dark or [""])).then(alt.value("white"))
    written = grid.encode(color=ink.otherwise(alt.value(_INK)))
    text: dict[str, Any] = {"limit": layout.cell_width - 5, "aria": False}
    layers = [
        grid.mark_rect(cornerRadius=3).encode(
            fill=alt.Fill("meaning:N", scale=fills, legend=legend if layout.has_legend else None)
        ),
        written.mark_text(fontSize=12, fontWeight=600, dy=8 * has_notes, **text).encode(text="value:N"),
        *([written.mark_text(fontSize=11, dy=-8, **text).encode(text="note:N")] if has_notes else []),
    ]
    chart = alt.layer(*layers, data=alt.NamedData("cells")).properties(
        width=alt.Step(layout.cell_width), height=alt.Step(layout.cell_height + 16 * has_notes), autosize="pad"
    )
    spec: dict[str, Any] = chart.configure_scale(bandPaddingInner=0.05, bandPaddingOuter=0).to_dict()
    del spec["data"]
    spec["config"].pop("view", None)
    return spec
