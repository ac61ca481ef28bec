"""Two tokenizers as a contract: what changed, and whether one can replace the other."""

import weakref
from functools import partial
from typing import Literal

import streamlit as st

from components.shell.state import workspace
from components.shell.state.compare import CompareState
from components.shell.state.synced import synced
from components.widgets import notices, picker
from components.widgets.columns import diff_view
from components.widgets.table import Table, table, tables
from tokenloupe.comparing.replacement import Answer, Replacement, check_replacement
from tokenloupe.comparing.token_diff import diff
from tokenloupe.core.tokenizer import LoadedTokenizer

_TONES: dict[Answer, Literal["success", "warning", "error"]] = {
    "yes": "success",
    "with care": "warning",
    "unproven": "warning",
    "no": "error",
}
_EFFECTS = {
    "ids": "IDs",
    "settings": "cut, padded or paired rows",
    "chat": "conversations",
    "roles": "training and stopping",
    "decoding": "decoded text",
}


def contract_view(old: LoadedTokenizer | None) -> None:
    name = _choose_replacement()
    if name is None:
        step = "Pick a replacement to see if it gives the same IDs. To check your own, load it on the Tokenizer page."
        notices.note("", step, key="no_replacement")
        return
    new = picker.get(name)
    if old is None:
        return
    result = _checked(old, new)
    verdict = result.verdict
    notices.show([notices.Notice(verdict.headline, verdict.reason, _TONES[verdict.answer])], key="verdict")
    for key, witness in (("witness", result.witness), ("chat_witness", result.chat_witness)):
        if witness:
            st.text(f"For example, {witness.example}. {' '.join(witness.causes)}")
            diff_view(
                diff(witness.old_ids, witness.new_ids), {"Now": old, "Replacement": new}, key=key, figure="replacement"
            )
    if result.changes.parts:
        rows = [(part.name, part.old, part.new, _EFFECTS[part.effect]) for part in result.changes.parts]
        tables(
            [Table("Stages and settings that changed", rows, ("Part", "Now", "Replacement", "Affects"), wide=True)],
            key="parts",
        )
    _entries(result)


def _choose_replacement() -> str | None:
    state, compare = workspace.current(), CompareState.current()
    chosen = compare.replacement

    def choose(typed: str | None) -> None:
        CompareState.current().replacement = typed and picker.meant(typed)

    def swap() -> None:
        compare.replacement = state.checkpoint
        state.switch_to(str(chosen))

    with st.container(horizontal=True, vertical_alignment="bottom"):
        name: str | None = st.selectbox(
            "Replace the sidebar's checkpoint with",
            list(dict.fromkeys([*picker.names(), *filter(None, [chosen])])),
            index=None,
            format_func=picker.short_name,
            accept_new_options=not picker.is_restricted(),
            placeholder="Choose a tokenizer",
            width=380,
            **synced("replacement", chosen, choose, "CompareState"),
        )
        st.button("Swap the two", on_click=swap, disabled=name is None)
    return name


def _checked(old: LoadedTokenizer, new: LoadedTokenizer) -> Replacement:
    """The latest comparison is kept with the old tokenizer, so visitors share it and it is bounded."""
    latest = old.derived(_latest_comparison)
    if (result := latest.get(new)) is None:
        with st.spinner("Comparing the vocabularies…"):
            result = check_replacement(old, new)
        latest.clear()
        latest[new] = result
    return result


def _latest_comparison(_: LoadedTokenizer) -> weakref.WeakKeyDictionary[LoadedTokenizer, Replacement]:
    return weakref.WeakKeyDictionary()


def _entries(result: Replacement) -> None:
    groups = {"Renumbered": result.changes.renumbered, "Removed": result.changes.removed, "Added": result.changes.added}
    if not any(groups.values()):
        st.caption("The vocabularies are identical: no entry was added, removed or renumbered.")
        return
    state = CompareState.current()
    shown = state.entries if state.entries and groups[state.entries] else next(name for name in groups if groups[name])
    st.segmented_control(
        "Entries",
        [name for name in groups if groups[name]],
        format_func=lambda name: f"{name}: {len(groups[name]):,}",
        required=True,
        **synced("entries", shown, partial(setattr, state, "entries")),
    )
    changes = groups[shown]

    def read(start: int, stop: int) -> dict[str, list[object]]:
        return {
            "entry": [change.entry for change in changes[start:stop]],
            "ID now": [change.old_id for change in changes[start:stop]],
            "ID in the replacement": [change.new_id for change in changes[start:stop]],
        }

    table(len(changes), read, key=f"entries_{shown}_{hash(result)}", label=f"{shown} entries")
