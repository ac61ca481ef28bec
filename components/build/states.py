"""Every state between the training texts and a held-out row."""

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from components.build.bench import Bench
from components.build.token_line import token_line
from components.widgets import notices
from components.widgets.chips import chip_lines
from components.widgets.token_view import token_view
from tokenloupe.building.built import Built
from tokenloupe.building.recipe import KINDS, SUBWORD_KINDS
from tokenloupe.building.walkthrough import walk_through
from tokenloupe.core.limits import MAX_LENGTH
from tokenloupe.core.wording import count, listing, quoted, visible

_TRAINING_TEXTS_SHOWN = 3
_MOST_ENTRIES_AS_CHIPS = 60


def states_view(bench: Bench, built: Built) -> None:
    fitting, encoding = st.columns([2, 3], gap="medium")
    with fitting:
        _fitting(built)
    with encoding:
        if built.corpus.held_out:
            _encoding(bench, built)
        else:
            notices.note("", "Type a held-out text above to see how this vocabulary encodes it.", key="no_held_out")


def _fitting(built: Built) -> None:
    texts = built.corpus.fitted_on(leak=built.leak)
    st.markdown("**1. Split the training texts**")
    shown = [token_line(walk_through(built, text).tokens) for text in texts[:_TRAINING_TEXTS_SHOWN]]
    chip_lines(shown, key="training_tokens")
    if len(texts) > _TRAINING_TEXTS_SHOWN:
        st.caption(f"And {len(texts) - _TRAINING_TEXTS_SHOWN:,} more.")
    st.markdown("**2. Number the vocabulary**")
    if len(built.entries) <= _MOST_ENTRIES_AS_CHIPS:
        chip_lines([token_line(built.entries, numbered=True)], key="entries")
    else:
        entries = pd.DataFrame({"ID": range(len(built.entries)), "entry": list(map(visible, built.entries))})
        st.dataframe(entries, hide_index=True, height=250)
    asked = built.recipe.size
    if built.recipe.kind in SUBWORD_KINDS and asked and asked != len(built.entries):
        cause = "every character keeps an entry" if asked < len(built.entries) else "this text yields no more"
        st.caption(f"{len(built.entries):,} entries, not {asked:,}: {cause}.")


def _encoding(bench: Bench, built: Built) -> None:
    st.markdown("**3. Split a held-out text**")
    tokens = st.container()
    st.markdown("**4. Look up the IDs, then cut or pad to the max length**")
    st.number_input("Max length", 1, MAX_LENGTH, value=None, placeholder="Not set", width=140, **bench.bind("length"))
    text = held_out_text(built, tokens)
    states = walk_through(built, text, bench.length)
    with tokens:
        chip_lines([token_line(states.tokens)], key="held_out_tokens")
    token_view(states.encoded, key="build_tokens", view="lanes", budget=False)
    for name, pieces in (("Not in the vocabulary", states.unknown), ("Lost to truncation", states.lost)):
        st.text(f"{name}: {listing([quoted(piece) for piece in pieces], 12) or 'nothing'}")
    if states.ignored:
        st.text(f"Thrown away by the splitting rule: {listing([quoted(piece) for piece in states.ignored], 12)}")


def held_out_text(built: Built, where: DeltaGenerator) -> str:
    texts = built.corpus.held_out
    if len(texts) == 1:
        return texts[0]
    return where.selectbox("Held-out text", texts, format_func=lambda text: visible(text[:90]), key="build_shown")


def score_line(built: Built, honest: Built | None = None) -> str:
    """With a leak, `honest` is the same recipe fitted on the training texts alone."""
    score = built.score
    size = f"**{KINDS[score.kind]}, {count(score.entries, 'entry', 'entries')}.**"
    if not score.texts:
        return size
    line = (
        f"{size} Held-out texts take **{score.tokens_per_text:.1f} tokens** on average, and "
        f"**{score.unknown_rate:.1%}** of those are unknown ({score.unknown:,} of {score.tokens:,})."
    )
    if honest is None:
        return line
    return (
        f"{line}  \n:material/warning: **That is a leak:** the vocabulary has seen the texts that judge it. Fitted on "
        f"the training texts alone, it gives {honest.score.tokens_per_text:.1f} tokens and "
        f"**{honest.score.unknown_rate:.1%}** unknown, which is what new text will meet."
    )
