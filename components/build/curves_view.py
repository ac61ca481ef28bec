"""Vocabulary size against sequence length and unknown rate, for every kind."""

from dataclasses import replace

import altair as alt
import pandas as pd
import streamlit as st

from components.build.texts import typed_texts
from components.build.trained import current_vocabulary, trained
from components.widgets import notices
from components.widgets.panel import panel
from components.widgets.table import Share, Table, tables
from tokenloupe.building.built import Built, size_curve
from tokenloupe.building.recipe import KINDS
from tokenloupe.building.scoring import Score
from tokenloupe.core.errors import Fix, TokenloupeError

_SIZE, _LENGTH, _UNKNOWN = "Vocabulary size", "Tokens per text", "Unknown rate"
_MIN_TEXTS = 10
_CHANGED = notices.Notice(
    "The texts have changed.",
    "These curves train many vocabularies, so they do not follow each key.",
    "info",
    [Fix("Draw the curves again", {})],
)


def curves_view() -> None:
    drawn_for = typed_texts()

    def offer_to_redraw() -> None:
        if typed_texts() != drawn_for:
            notices.show([_CHANGED], key="curves_changed")  # A click on its button starts a run.

    with st.container(key="curves_changed"):
        panel(offer_to_redraw, key="curves_panel")
    try:
        built = current_vocabulary()
    except TokenloupeError:
        return  # The score above says why.
    with st.container(key="curves"):
        _curves(built)


def _curves(built: Built) -> None:
    if not built.corpus.held_out:
        notices.note(
            "", "Type a held-out text above: these curves are measured on the held-out texts.", key="no_curves"
        )
        return
    scores: list[Score] = []
    for kind in KINDS:
        with notices.catching(f"curve_error_{kind}"), st.spinner("Training…"):
            recipe = replace(built.recipe, kind=kind, size=None)
            scores += trained(size_curve, recipe, built.corpus, leak=built.leak)
    table = pd.DataFrame(
        [(KINDS[one.kind], one.entries, one.tokens_per_text, one.unknown_rate) for one in scores],
        columns=["Kind", _SIZE, _LENGTH, _UNKNOWN],
    )
    if len(built.corpus.training) < _MIN_TEXTS:
        step = "Pick the Support messages sample, or upload more text."
        notices.note("These curves mean little with so few training texts.", step, key="few_texts")
    st.caption(
        "Each point is a vocabulary trained just now and measured on the held-out texts. Lower is better on both "
        "charts: subwords buy short rows with a larger vocabulary, and whole words pay for theirs in unknowns."
    )
    for column, measure, form in zip(st.columns(2), (_LENGTH, _UNKNOWN), (".0f", ".0%"), strict=True):
        column.altair_chart(_chart(table, measure, form))
    with st.expander("The figures"):
        rows = [
            (KINDS[one.kind], one.entries, round(one.tokens_per_text, 1), Share(one.unknown_rate)) for one in scores
        ]
        tables([Table("Every point", rows, list(table.columns), wide=True)], key="curve_figures")


def _chart(table: pd.DataFrame, measure: str, form: str) -> alt.LayerChart | alt.FacetChart:
    kinds = alt.Scale(domain=list(KINDS.values()))
    base = alt.Chart(table).encode(
        x=alt.X(f"{_SIZE}:Q", scale=alt.Scale(type="log", nice=False, padding=14), title=f"{_SIZE} (log scale)"),
        y=alt.Y(f"{measure}:Q", axis=alt.Axis(format=form)),
        color=alt.Color("Kind:N", scale=kinds, legend=alt.Legend(title=None, orient="bottom", columns=3)),
        tooltip=["Kind", _SIZE, alt.Tooltip(_LENGTH, format=".1f"), alt.Tooltip(_UNKNOWN, format=".1%")],
    )
    # The character vocabulary is a single point, where BPE and Unigram begin, and must show from under them.
    size = alt.when(alt.datum.Kind == KINDS["character"]).then(alt.value(320)).otherwise(alt.value(90))
    points = base.mark_point(filled=True, opacity=1).encode(shape=alt.Shape("Kind:N", scale=kinds), size=size)
    return alt.layer(base.mark_line(), points, height=360, description=f"{measure} by {_SIZE}")
