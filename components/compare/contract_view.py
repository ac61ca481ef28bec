"""Two tokenizers as a contract: what changed, and whether one can replace the other."""

import weakref
from typing import Literal

import streamlit as st

from components.shell.state import workspace
from components.shell.synced import synced
from components.widgets import notices, picker
from components.widgets.columns import diff_view
from components.widgets.fact_tables import Table, tables
from components.widgets.table import table
from tokenloupe.comparing.replacement import Answer, Replacement, check_replacement
from tokenloupe.comparing.token_diff import diff
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import quoted

_TONES: dict[Answer, Literal["success", "warning", "error"]] = {
    "yes": "success",
    "with care": "warning",
    "unproven": "warning",
    "no": "error",
}
_EFFECTS = {"ids": "IDs", "settings": "cut, padded or paired rows", "chat": "conversations", "decoding": "decoded text"}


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
    if witness := result.witness:
        st.text(f"For example, {' paired with '.join(map(quoted, witness.texts))}:")
        diff_view(diff(witness.old_ids, witness.new_ids), {"Now": old, "Replacement": new}, key="witness")
    if result.changes.parts:
        rows = [(part.name, part.old, part.new, _EFFECTS[part.effect]) for part in result.changes.parts]
        tables(
            [Table("Stages and settings that changed", rows, ("Part", "Now", "Replacement", "Affects"), wide=True)],
            key="parts",
        )
    _entries(result)


def _choose_replacement() -> str | None:
    state, chosen = workspace.current(), st.session_state.get("replacement")

    def swap() -> None:
        st.session_state["replacement"] = state.checkpoint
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
            **synced("replacement", chosen, lambda name: st.session_state.update(replacement=name)),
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
    shown = st.segmented_control(
        "Entries",
        list(groups),
        default=next(name for name, changes in groups.items() if changes),
        format_func=lambda name: f"{name}: {len(groups[name]):,}",
        required=True,
    )
    changes = groups[shown]

    def read(start: int, stop: int) -> dict[str, list[object]]:
        return {
            "entry": [change.entry for change in changes[start:stop]],
            "ID now": [change.old_id for change in changes[start:stop]],
            "ID in the replacement": [change.new_id for change in changes[start:stop]],
        }

    if changes:
        table(len(changes), read, key=f"entries_{shown}_{len(changes)}", label=f"{shown} entries")
