"""The recipe in the sidebar, and the texts above the results."""

import streamlit as st

from components.build.bench import Bench
from components.shell import internals
from components.shell.synced import synced
from components.widgets import notices
from tokenloupe.building.corpus import HOLD_OUT_EVERY, MAX_CORPUS_CHARACTERS, Corpus, lines, samples
from tokenloupe.building.recipe import (
    KINDS,
    MAX_VOCABULARY,
    MIN_VOCABULARY,
    SPLIT_RULES,
    SUBWORD_KINDS,
)
from tokenloupe.building.upload import read_file
from tokenloupe.core.errors import TokenloupeError

_ABOUT = {
    "word": "One entry for each word seen in training. Any other word is unknown.",
    "character": "One entry for each character seen. Little is unknown, but rows are long.",
    "wordpiece": "Takes the longest known piece first. `##` marks a piece that continues a word.",
    "bpe": "Joins the commonest pair of pieces, over and over. `▁` marks the start of a word.",
    "unigram": "Starts with many pieces and drops the least useful. `▁` marks the start of a word.",
}
_UPLOAD_MEGABYTES = 1


def recipe_controls(bench: Bench) -> None:
    st.radio("Kind of vocabulary", list(KINDS), format_func=lambda kind: KINDS[kind], **bench.bind("kind"))
    st.caption(_ABOUT[bench.kind])
    sizes = MIN_VOCABULARY, MAX_VOCABULARY
    if bench.kind == "word":
        rules = list(SPLIT_RULES)
        st.selectbox("Splitting rule", rules, format_func=lambda rule: SPLIT_RULES[rule].label, **bench.bind("rule"))
        st.number_input(
            "Vocabulary size",
            *sizes,
            value=None,
            placeholder="Every word",
            help="Keeps the commonest words.",
            **bench.bind("word_limit"),
        )
    elif bench.kind in SUBWORD_KINDS:
        st.number_input("Vocabulary size", *sizes, step=50, **bench.bind("subword_size"))
    st.toggle("Lower-case", **bench.bind("lowercase"))
    st.toggle(
        "Fit on the held-out texts too",
        help="A mistake, to see what it does: the texts that judge the vocabulary help to make it.",
        **bench.bind("leak"),
    )


def corpus_input(bench: Bench) -> Corpus:
    shown = Corpus(lines(bench.training), lines(bench.held_out))
    sample = next((name for name, corpus in samples().items() if corpus == shown), None)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.pills(
            "Model-written samples",
            list(samples()),
            **synced("build_sample", sample, lambda name: bench.use(samples()[name]) if name else None),
        )
        with st.popover("Upload text", icon=":material/upload:"):
            _uploaders(bench)
    left, right = st.columns(2)
    left.text_area("Training texts, one on each line", height=110, **bench.bind("training"))
    right.text_area("Held-out texts, to try the vocabulary on", height=110, **bench.bind("held_out"))
    if problem := st.session_state.pop("build_upload_problem", None):
        notices.error(TokenloupeError(problem), key="upload_error")
    return Corpus.from_lines(bench.training, bench.held_out)


def _uploaders(bench: Bench) -> None:
    # A new key empties the uploader.
    round_number = st.session_state.setdefault("build_uploads", 0)

    def take(key: str, is_training: bool) -> None:
        upload = st.session_state[key]
        st.session_state["build_uploads"] += 1
        internals.release(upload)
        try:
            texts = read_file(upload.getvalue(), upload.name)
        except TokenloupeError as error:
            st.session_state["build_upload_problem"] = str(error)
            return
        if not is_training:
            bench.use(Corpus(lines(bench.training), texts))
        elif st.session_state["build_hold_out"]:
            bench.use(Corpus.holding_out(texts))
        else:
            bench.use(Corpus(texts, lines(bench.held_out)))

    st.caption(f"Plain text with one text on each line, up to {MAX_CORPUS_CHARACTERS:,} characters.")
    st.checkbox(f"Hold out one line in {HOLD_OUT_EVERY} of the training file", True, key="build_hold_out")
    for label, is_training in (("Training file", True), ("Held-out file", False)):
        key = f"build_upload_{is_training}_{round_number}"
        st.file_uploader(label, max_upload_size=_UPLOAD_MEGABYTES, key=key, on_change=take, args=(key, is_training))
