"""How is a vocabulary made, and what happens to unseen text?"""

import streamlit as st

from components.build import bench as benches
from components.build.controls import corpus_input, recipe_controls
from components.build.curves_view import curves_view
from components.build.merges_view import merges_view
from components.build.states import score_line, states_view
from components.shell.state import workspace
from components.widgets import notices, picker
from tokenloupe.building.built import build
from tokenloupe.core.errors import Fix
from tokenloupe.core.inputs import TextInput
from tokenloupe.core.settings import Settings
from tokenloupe.loading.saving import save_zip, saved_name

ONLY_BPE = notices.Notice("Only BPE keeps a list of merges.", "", "info", [Fix("Switch to BPE", {})])

bench = benches.current()
with st.sidebar:
    recipe_controls(bench)
corpus = corpus_input(bench)
built = bench.remembered(build, bench.recipe, corpus, leak=bench.leak)
honest = bench.remembered(build, bench.recipe, corpus, leak=False) if bench.leak else None

score, actions = st.columns([2, 1], vertical_alignment="center")
score.markdown(score_line(built, honest))
with actions.container(horizontal=True, horizontal_alignment="right"):
    if st.button("Use on every page", help="Makes it your checkpoint, and opens the held-out text in Explore."):
        name = picker.adopt(built.tokenizer)
        shown = st.session_state.get("build_shown")
        text = shown if shown in corpus.held_out else (corpus.held_out or corpus.training)[0]
        workspace.open_in_explore(TextInput(text), settings=Settings(), checkpoint=name)
    st.download_button(
        "Save as a zip",
        lambda: save_zip(built.tokenizer),
        f"{saved_name(built.tokenizer)}.zip",
        help="A zip of the folder that `AutoTokenizer.from_pretrained` loads.",
        on_click="ignore",
    )

steps, merges, curves = st.tabs(
    ["Step by step", "BPE merges", "Size against length"], key="build_tab", on_change="rerun"
)
if steps.open:
    with steps:
        states_view(bench, built)
if merges.open:
    with merges:
        if bench.kind == "bpe":
            merges_view(built)
        elif notices.show([ONLY_BPE], key="only_bpe"):
            bench.kind = "bpe"
            st.rerun()
if curves.open:
    with curves:
        curves_view(bench, built)
