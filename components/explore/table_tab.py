"""The ID table and its downloads."""

import json
from functools import partial

import streamlit as st

from components.explore.latest import latest
from components.widgets import table
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import listing
from tokenloupe.encoding.result import Encoded
from tokenloupe.findings import find
from tokenloupe.rendering.export import to_dict
from tokenloupe.rendering.table import id_table, id_table_csv


def table_tab(tokenizer: LoadedTokenizer) -> None:
    """Typing does not rerun this: `fill_table` fills the slot, and the buttons fetch the result when clicked."""
    result = latest().result
    if tokenizer.lacks:
        st.caption(f"This tokenizer has no Rust backend, so it lacks {listing(tokenizer.lacks)}.")
    table.slot("id_table")
    with st.container(horizontal=True, key="table_downloads"):
        st.download_button("Download CSV", lambda: id_table_csv(result()), "tokens.csv", "text/csv", on_click="ignore")
        st.download_button(
            "Download JSON",
            lambda: json.dumps(to_dict(result(), find(result()))),
            "tokens.json",
            "application/json",
            on_click="ignore",
        )


def fill_table(result: Encoded) -> None:
    table.table(sum(map(len, result.rows)), partial(id_table, result), key="id_table", label="ID table")
