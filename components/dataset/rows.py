"""Tables of rows, any of which opens in Explore."""

from pathlib import Path
from typing import Any

import streamlit as st

from components.dataset.state import remembered
from components.dataset.tables import table
from components.shell.state import workspace
from components.widgets import notices
from tokenloupe.auditing import Audit
from tokenloupe.auditing.arrays import Numbers
from tokenloupe.auditing.browsing import VIEWS, find_rows, repeated_rows
from tokenloupe.auditing.text_report import overlap_name
from tokenloupe.auditing.texts import read_texts
from tokenloupe.core.inputs import SEGMENT_NAMES, PairInput, TextInput, check_text
from tokenloupe.core.settings import Settings
from tokenloupe.core.wording import count, visible

PAGE_ROWS = 200
_SHOWN_CHARACTERS = 300
_MAX_FILTERS = 1000
_NONE_FOUND = {
    "Truncated": ("No row is truncated.", "Lower the max length to see which would go first."),
    "With unknowns": ("No row has an unknown token.", "Show the longest rows instead."),
}


def rows_view(audit: Audit, texts: Path, max_length: int) -> None:
    filters = {
        f"{grouping.column} = {value}": (grouping, code)
        for grouping in audit.groupings
        for code, value in enumerate(grouping.values[:_MAX_FILTERS])
    }
    controls = st.container(horizontal=True, vertical_alignment="bottom")
    view = controls.selectbox("Show", width=180, **remembered("view", list(VIEWS)))
    only = None
    if filters:
        only = controls.selectbox("From", format_func=visible, width=240, **remembered("only", ["All rows", *filters]))
    among = filters[only][0].codes == filters[only][1] if only in filters else None
    found = find_rows(audit, view, max_length, among)
    if len(found):
        _row_table(audit, texts, max_length, found, controls, key=f"rows_{view}_{only}")
    else:
        notices.note(*_NONE_FOUND[view], key="no_rows")


def duplicates_view(audit: Audit, texts: Path, max_length: int) -> None:
    found = repeated_rows(audit)
    if not len(found):
        notices.show(
            [notices.Notice("No two rows have the same text or the same IDs.", "", "success")], key="no_repeats"
        )
        return
    records = [
        {
            "Rows": visible(overlap_name(one.split, one.earlier_split)),
            "Same text": one.same_text,
            "Same IDs": one.same_ids,
        }
        for one in audit.overlaps
    ]
    table(records, width="content")
    st.caption(
        "Rows with the same IDs are one row to the model, even if their texts differ in case or spacing. "
        "A test row that is also in train flatters the score."
    )
    _row_table(audit, texts, max_length, found, st.container(), key="duplicates")


def _row_table(audit: Audit, texts: Path, max_length: int, found: Numbers, controls: Any, *, key: str) -> None:
    start = 0
    if len(found) > PAGE_ROWS:
        start = (
            controls.number_input("Start at", 1, len(found), step=PAGE_ROWS, width=150, key=f"{key}_{len(found)}") - 1
        )
    shown = found[start : start + PAGE_ROWS].tolist()
    records = [
        _record(audit, row, row_texts, max_length, repeats=key == "duplicates")
        for row, row_texts in zip(shown, read_texts(texts, shown, _SHOWN_CHARACTERS), strict=True)
    ]
    part = f"{start + 1:,} to {start + len(shown):,} of " if len(shown) < len(found) else ""
    st.caption(f"{part}{count(len(found), 'row')}. Select one to open it in Explore.")
    widths = dict.fromkeys(["Text", "Second text"], st.column_config.TextColumn(width="large"))
    event = table(records, on_select="rerun", selection_mode="single-row", column_config=widths, key=f"dataset_{key}")
    if event.selection.rows:
        open_row(texts, shown[event.selection.rows[0]], max_length)


def open_row(texts: Path, row: int, max_length: int) -> None:
    [(text, *pair)] = read_texts(texts, [row])
    for one, name in zip((text, *pair), SEGMENT_NAMES, strict=False):
        check_text(one, name)
    workspace.open_in_explore(
        PairInput(text, pair[0]) if pair else TextInput(text), Settings(truncation=True, max_length=max_length)
    )


def _record(audit: Audit, row: int, texts: tuple[str, ...], max_length: int, *, repeats: bool) -> dict[str, Any]:
    rows = audit.rows
    record: dict[str, Any] = {"Row": row + 1}
    if repeats:
        first, is_same_text = int(rows.same_ids[row]), rows.same_text[row] == rows.same_text[rows.same_ids[row]]
        record["Repeats"] = "" if first == row else f"{'text' if is_same_text else 'IDs'} of row {first + 1:,}"
    else:
        length = int(rows.lengths[row])
        record |= {"Tokens": length, "Dropped": max(length - max_length, 0), "Unknown": int(rows.unknowns[row])}
    record |= dict(zip(("Text", "Second text"), map(visible, texts), strict=False))
    for grouping in reversed(audit.groupings) if repeats else audit.groupings:
        # The trailing space keeps a column named like one of ours apart from it.
        record[f"{visible(grouping.column)} "] = visible(grouping.values[grouping.codes[row]])
    return record | {f"File {audit.files[0].table.unit}": int(rows.lines[row])}
