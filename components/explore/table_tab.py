"""The ID table and its downloads."""

import json
from typing import Any

import streamlit as st

from components.explore.latest import latest
from components.shell.state.explore import ExploreState
from components.widgets import table
from components.widgets.downloads import download_button
from tokenloupe.core.columns import COLUMNS
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import listing
from tokenloupe.encoding.result import Encoded
from tokenloupe.rendering.export import to_dict
from tokenloupe.rendering.table import id_table, id_table_csv

_LEADING = ("row", "position", "token", "segment", "role", "input_ids", "labels", "class")
_ADVANCED = {"start", "end", *(name for name, column in COLUMNS.items() if not column.is_basic)}


def table_tab(tokenizer: LoadedTokenizer) -> None:
    """`fill_table` fills the slot on every key."""

    def as_json() -> str:
        now = latest(tokenizer)
        return json.dumps(to_dict(now.result, now.findings))

    if tokenizer.lacks:
        st.caption(f"This tokenizer has no Rust backend, so it lacks {listing(tokenizer.lacks)}.")
    table.slot("id_table")
    with st.container(horizontal=True, vertical_alignment="center", key="table_downloads"):
        download_button("Download CSV", lambda: id_table_csv(latest(tokenizer).result), "tokens.csv", "text/csv")
        download_button("Download JSON", as_json, "tokens.json", "application/json")
        st.toggle("Show all columns", **ExploreState.current().bind("shows_all_columns"))


def fill_table(result: Encoded) -> None:
    hidden = set() if ExploreState.current().shows_all_columns else _ADVANCED
    if result.settings.is_split_into_words:
        hidden = hidden - {"word_ids"}

    def read(start: int, stop: int) -> dict[str, list[Any]]:
        """A file has the newer columns last, where they move no other. A reader wants them beside the token."""
        columns = id_table(result, start, stop, names_segments=True)
        return {name: columns[name] for name in (*_LEADING, *columns) if name in columns and name not in hidden}

    table.table(sum(map(len, result.rows)), read, key="id_table", label="ID table")
