"""The training and held-out texts: typed, picked or uploaded. Replacing the visitor's own can be undone."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from components.shell.state.build import BuildState
from components.shell.state.history import undoable
from components.shell.state.synced import synced
from components.widgets.live_text import get_text, live_text, set_text
from components.widgets.uploader import UploadedFile, uploader
from tokenloupe.building.corpus import HOLD_OUT_EVERY, MAX_CORPUS_CHARACTERS, Corpus, samples
from tokenloupe.building.upload import read_file, unpacked

_BOXES = ("build_training", "build_held_out")
_OPENING_SAMPLE = "Word endings"


def corpus_input(state: BuildState) -> None:
    _move_replaced_texts_into_history(state)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.pills("Model-written samples", list(samples()), **synced("build_sample", None, _use_sample))
        # Drawn only while open: a widget in a closed popover never learns its value.
        menu = st.popover("Upload text", icon=":material/upload:", key="build_upload", on_change="rerun")
        if menu.open:
            with menu:
                _uploaders(state)
    left, right = st.columns(2)
    opening = _as_texts(samples()[_OPENING_SAMPLE])
    with left:
        live_text("Training texts, one on each line", key=_BOXES[0], initial=opening[0], rows=4)
    with right:
        live_text("Held-out texts, to try the vocabulary on", key=_BOXES[1], initial=opening[1], rows=4)


def typed_corpus() -> Corpus:
    return Corpus.from_lines(*typed_texts())


def replace_texts(training: str, held_out: str) -> None:
    state = BuildState.current()
    state.shown_text, state.merge = 0, 1
    for box, text in zip(_BOXES, (training, held_out), strict=True):
        set_text(box, text)


def typed_texts() -> tuple[str, str]:
    opening = _as_texts(samples()[_OPENING_SAMPLE])
    return get_text(_BOXES[0], opening[0]), get_text(_BOXES[1], opening[1])


def _as_texts(corpus: Corpus) -> tuple[str, str]:
    return "\n".join(corpus.training), "\n".join(corpus.held_out)


def _use_sample(name: str | None) -> None:
    if name:
        with undoable(name):
            replace_texts(*_as_texts(samples()[name]))


def _move_replaced_texts_into_history(state: BuildState) -> None:
    """A tab that version 1 stored can hold texts that samples replaced. Undo steps back through them."""
    if state.replaced:
        (earliest, *later), state.replaced = [*state.replaced, typed_texts()], []
        replace_texts(*earliest)
        for texts in later:
            with undoable("Replace the texts"):
                replace_texts(*texts)


def _uploaders(state: BuildState) -> None:
    @undoable("Upload text")
    def take_training(files: Sequence[UploadedFile]) -> None:
        texts = read_file(files[0].getvalue(), files[0].name)
        if state.holds_out:
            replace_texts(*_as_texts(Corpus.holding_out(texts)))
        else:
            replace_texts("\n".join(texts), typed_texts()[1])

    @undoable("Upload text")
    def take_held_out(files: Sequence[UploadedFile]) -> None:
        replace_texts(typed_texts()[0], "\n".join(read_file(files[0].getvalue(), files[0].name)))

    st.caption(f"Plain text with one text on each line, up to {MAX_CORPUS_CHARACTERS:,} characters.")
    st.checkbox(f"Hold out one line in {HOLD_OUT_EVERY} of the training file", **state.bind("holds_out"))
    upload = partial(uploader, megabytes=1, fills_a_box=True, text_bytes=lambda file: unpacked(file.content, file.name))
    upload("Training file", key="build_training_file", on_upload=take_training)
    upload("Held-out file", key="build_held_out_file", on_upload=take_held_out)
