"""Rates by label and slice, telling words, padding, and rows that could not be used."""

from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from components.dataset.state import DatasetState, remembered
from components.shell.state import workspace
from components.shell.synced import synced
from components.widgets import notices
from tokenloupe.auditing import Audit
from tokenloupe.auditing.chunks import MAX_LISTED
from tokenloupe.auditing.summary import group_rates, padding_costs
from tokenloupe.auditing.text_report import PADDING_NAMES
from tokenloupe.core.inputs import TextInput
from tokenloupe.core.limits import MAX_LENGTH
from tokenloupe.core.settings import Settings
from tokenloupe.core.wording import visible

_MAX_GROUPS = 1000
_COUNT = st.column_config.NumberColumn(format="localized")


def table(records: list[dict[str, Any]], shares: tuple[str, ...] = (), **options: Any) -> Any:
    """Numbers are grouped in thousands, and `shares` are drawn as bars."""
    frame = pd.DataFrame(records)
    config: dict[Any, Any] = dict.fromkeys(frame.select_dtypes("number").columns, _COUNT)
    for name in shares:
        frame[name] *= 100
        config[name] = st.column_config.ProgressColumn(format="%.1f%%", min_value=0, max_value=100)
    return st.dataframe(frame, hide_index=True, column_config=config | options.pop("column_config", {}), **options)


def groups_view(audit: Audit, max_length: int) -> None:
    if not audit.groupings:
        notices.note(
            "", "Choose a label, slice or split column in the sidebar to see whose text is cut.", key="no_groups"
        )
        return
    groupings = {grouping.column: grouping for grouping in audit.groupings}
    with st.container(horizontal=True):
        column = st.selectbox("Group by", format_func=visible, width=240, **remembered("group", list(groupings)))
        order = st.segmented_control("Worst first by", required=True, **remembered("order", ["Truncation", "Unknowns"]))
    rates = group_rates(audit, groupings[column], max_length)
    if order == "Unknowns":
        rates.sort(key=lambda one: -one.unknown_rate)
    records = [
        {
            "Value": visible(one.value),
            "Rows": one.rows,
            "Rows truncated": one.truncated_rows,
            "Truncation rate": one.truncation_rate,
            "Tokens dropped": one.dropped_tokens,
            "Unknown tokens": one.unknown_tokens,
            "Unknown rate": one.unknown_rate,
        }
        for one in rates[:_MAX_GROUPS]
    ]
    table(records, shares=("Truncation rate", "Unknown rate"))
    if len(rates) > _MAX_GROUPS:
        st.caption(f"The worst {_MAX_GROUPS:,} of {len(rates):,}. The summary under Export has them all.")


def words_view(audit: Audit, max_length: int) -> None:
    words = audit.words
    partial = "" if words.complete else " There were too many distinct words to rank them all."
    st.caption(f"Select a word to open it in Explore.{partial}")
    unknown = [{"Text": visible(one.text), "Count": one.count} for one in words.unknown]
    fragmented = [
        {"Word": one.text, "Count": one.count, "Tokens": len(one.tokens), "Pieces": visible(" ".join(one.tokens))}
        for one in words.fragmented
    ]
    left, right = st.columns([1, 2], gap="medium")
    with left:
        st.markdown("**Most common unknown text**")
        unknown_word = _word_table(
            unknown, [one.text for one in words.unknown], "unknown", "No unknown text was found."
        )
    with right:
        st.markdown("**Most fragmented words**")
        split_word = _word_table(fragmented, [one.text for one in words.fragmented], "fragmented", "No word is split.")
    if word := unknown_word or split_word:
        # The audit's settings, since those left in Explore may not suit one word.
        workspace.open_in_explore(TextInput(word), settings=Settings(truncation=True, max_length=max_length))


def _word_table(records: list[dict[str, Any]], words: list[str], name: str, if_none: str) -> str | None:
    """Return the word that is selected."""
    if not records:
        st.caption(if_none)
    elif rows := table(records, on_select="rerun", selection_mode="single-row", key=f"dataset_{name}").selection.rows:
        return words[int(rows[0])]
    return None


def padding_view(state: DatasetState, audit: Audit, max_length: int) -> None:
    store = synced("dataset_batch", state.batch_size, lambda size: setattr(state, "batch_size", size))
    st.number_input("Batch size", 1, MAX_LENGTH, width=160, **store)
    records = [
        {
            "Padding": PADDING_NAMES[name],
            "Positions": cost.positions,
            "Pad tokens": cost.pad_tokens,
            "Wasted": cost.waste,
        }
        for name, cost in padding_costs(audit, max_length, state.batch_size).items()
    ]
    table(records, shares=("Wasted",))
    if records[0]["Positions"] == records[1]["Positions"]:
        step = "Lower the batch size or raise the max length to see them differ."
        notices.note("The first two are equal: every batch has a row of the max length.", step, key="same_padding")
    st.caption(
        "Rows are truncated first, and batched within each split: in file order, or after sorting by length. "
        "The model computes on every position, padded or not."
    )


def problems_view(audit: Audit) -> None:
    records = [
        {
            "File": visible(Path(one.file).name),
            "Place": f"{one.unit} {one.line:,}",
            "Problem": one.reason,
            "Outcome": "audited" if one.kind == "incomplete" else "left out",
        }
        for one in audit.problems
    ]
    table(records)
    if len(audit.problems) < sum(audit.problem_counts.values()):
        st.caption(f"The first {MAX_LISTED:,} of each kind.")
