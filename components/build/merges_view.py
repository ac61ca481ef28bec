"""BPE's merges, one at a time."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from components.build.steps_view import held_out_text
from components.shell.state.build import BuildState
from components.shell.synced import synced
from components.widgets import notices
from components.widgets.chips import Chip, Line, chip_lines
from tokenloupe.building.built import Built
from tokenloupe.core.wording import count
from tokenloupe.rendering.chips import piece_chips


def merges_view(state: BuildState, built: Built) -> None:
    history = built.merges
    if not history.pairs:
        step = "Raise the vocabulary size past the number of characters, or add training text."
        notices.note("There are no merges.", step, key="no_merges")
        return
    number = _stepper(state, len(history.pairs))
    merge = history.step(number)
    joined = "".join(merge.pair)
    st.markdown(
        f"**Merge {number:,} of {len(history.pairs):,}** joins the commonest pair of neighbours, found "
        f"{count(merge.candidates[0][1], 'time')}, into the entry with ID {merge.token_id:,}."
    )
    pairs, words = st.columns([2, 3])
    with pairs:
        st.caption("The commonest pairs. The first wins.")
        lines = [_counted(piece_chips(pair), times) for pair, times in merge.candidates]
        lines[0] = _counted(_change(merge.pair, [joined], joined), merge.candidates[0][1])
        chip_lines(lines, key="merge_pairs")
    with words:
        st.caption("Training words that it changes.")
        lines = [_counted(_change(word.before, word.after, joined), word.count) for word in merge.words]
        chip_lines(lines, key="merge_words")
    if built.corpus.held_out:
        tokens = history.split(held_out_text(state, built), number)
        st.markdown(f"After {count(number, 'merge')}, the held-out text has **{count(len(tokens), 'token')}**:")
        chip_lines([Line(piece_chips(tokens, marked=joined))], key="merge_text")


def _change(before: Sequence[str], after: Sequence[str], joined: str) -> list[Chip]:
    return [*piece_chips(before), Chip("→", "faint"), *piece_chips(after, marked=joined)]


def _counted(chips: list[Chip], times: int) -> Line:
    return Line([Chip(f"{times:,}×", "faint"), *chips])


def _stepper(state: BuildState, last: int) -> int:
    number, go_to = min(state.merge, last), partial(setattr, state, "merge")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Back", shortcut="Left", disabled=number == 1, on_click=go_to, args=(number - 1,))
        st.button(
            "Next merge", shortcut="Right", type="primary", disabled=number == last, on_click=go_to, args=(number + 1,)
        )
        if last > 1:
            st.slider("Merge", 1, last, label_visibility="collapsed", **synced("build_merge", number, go_to))
    return number
