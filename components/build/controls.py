"""The recipe, in the sidebar."""

import streamlit as st

from components.shell.state.build import BuildState
from tokenloupe.building.recipe import (
    KINDS,
    MAX_VOCABULARY,
    MIN_VOCABULARY,
    SPLIT_RULES,
    SUBWORD_KINDS,
)

_ABOUT = {
    "word": "One entry for each word seen in training. Any other word is unknown.",
    "character": "One entry for each character seen. Little is unknown, but rows are long.",
    "wordpiece": "Takes the longest known piece first. `##` marks a piece that continues a word.",
    "bpe": "Joins the commonest pair of pieces, over and over. `▁` marks the start of a word.",
    "unigram": "Starts with many pieces and drops the least useful. `▁` marks the start of a word.",
}


def recipe_controls(state: BuildState) -> None:
    st.radio("Kind of vocabulary", list(KINDS), format_func=lambda kind: KINDS[kind], **state.bind("kind"))
    st.caption(_ABOUT[state.kind])
    sizes = MIN_VOCABULARY, MAX_VOCABULARY
    if state.kind == "word":
        rules = list(SPLIT_RULES)
        st.selectbox("Splitting rule", rules, format_func=lambda rule: SPLIT_RULES[rule].label, **state.bind("rule"))
        st.number_input(
            "Vocabulary size",
            *sizes,
            value=None,
            placeholder="Every word",
            help="Keeps the commonest words.",
            **state.bind("word_limit"),
        )
    elif state.kind in SUBWORD_KINDS:
        st.number_input("Vocabulary size", *sizes, step=50, **state.bind("subword_size"))
    st.toggle("Lower-case", **state.bind("lowercase"))
    st.toggle(
        "Fit on the held-out texts too",
        help="A mistake, to see what it does: the texts that judge the vocabulary help to make it.",
        **state.bind("leak"),
    )
