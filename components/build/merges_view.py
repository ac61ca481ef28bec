"""BPE's merges, one at a time."""

import streamlit as st

from components.build import chips
from components.build.chips import chips as drawn
from components.build.states import held_out_text
from components.synced import synced
from tokenloupe.building.built import Built
from tokenloupe.wording import count


def merges_view(built: Built) -> None:
    history = built.merges
    if not history.pairs:
        st.caption("There are no merges: the characters alone fill the vocabulary. Raise the vocabulary size.")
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
        rows = [(drawn(pair), f"{times:,}", "") for pair, times in merge.candidates]
        rows[0] = (*rows[0][:2], drawn([joined], marked=joined))
        chips.table(["Commonest pairs", "Count", "New entry"], rows)
    with words:
        rows = [(drawn(word.before), drawn(word.after, marked=joined), f"{word.count:,}") for word in merge.words]
        chips.table(["Training words, before", "After", "Count"], rows)
    if built.corpus.held_out:
        tokens = history.split(held_out_text(built, st.container()), number)
        st.markdown(f"After {count(number, 'merge')}, the held-out text has **{count(len(tokens), 'token')}**:")
        chips.show(drawn(tokens, marked=joined))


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
