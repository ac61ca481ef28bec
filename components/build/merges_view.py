"""BPE's merges, one at a time."""

from collections.abc import Sequence

import streamlit as st

from components.build.states import held_out_text
from components.build.token_line import token_chips, token_line
from components.shell.synced import synced
from components.widgets import notices
from components.widgets.chips import Chip, Line, chip_lines
from tokenloupe.building.built import Built
from tokenloupe.core.wording import count


def merges_view(built: Built) -> None:
    history = built.merges
    if not history.pairs:
        step = "Raise the vocabulary size past the number of characters, or add training text."
        notices.note("There are no merges.", step, key="no_merges")
        return
    number = _stepper(len(history.pairs))
    merge = history.step(number)
    joined = "".join(merge.pair)
    st.markdown(
        f"**Merge {number:,} of {len(history.pairs):,}** joins the commonest pair of neighbours, found "
        f"{count(merge.candidates[0][1], 'time')}, into the entry with ID {merge.token_id:,}."
    )
    pairs, words = st.columns([2, 3])
    with pairs:
        st.caption("The commonest pairs. The first wins.")
        lines = [_counted(token_chips(pair), times) for pair, times in merge.candidates]
        lines[0] = _counted(_change(merge.pair, [joined], joined), merge.candidates[0][1])
        chip_lines(lines, key="merge_pairs")
    with words:
        st.caption("Training words that it changes.")
        lines = [_counted(_change(word.before, word.after, joined), word.count) for word in merge.words]
        chip_lines(lines, key="merge_words")
    if built.corpus.held_out:
        tokens = history.split(held_out_text(built, st.container()), number)
        st.markdown(f"After {count(number, 'merge')}, the held-out text has **{count(len(tokens), 'token')}**:")
        chip_lines([token_line(tokens, marked=joined)], key="merge_text")


def _change(before: Sequence[str], after: Sequence[str], joined: str) -> list[Chip]:
    return [*token_chips(before), Chip("→", "faint"), *token_chips(after, marked=joined)]


def _counted(chips: list[Chip], times: int) -> Line:
    return Line([Chip(f"{times:,}×", "faint"), *chips])


def _stepper(last: int) -> int:
    def go_to(number: int) -> None:
        st.session_state["build_merge"] = number

    number: int = min(st.session_state.get("build_merge", 1), last)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Back", disabled=number == 1, on_click=go_to, args=(number - 1,))
        st.button("Next merge", type="primary", disabled=number == last, on_click=go_to, args=(number + 1,))
        if last > 1:
            st.slider("Merge", 1, last, label_visibility="collapsed", **synced("build_merge", number, go_to))
    return number
