"""The ID table and its downloads."""

import json

import streamlit as st

from components.table import table
from tokenloupe.explaining.table import id_table, id_table_csv
from tokenloupe.inspection import Inspection
from tokenloupe.wording import listing


def table_tab(result: Inspection) -> None:
    if lacks := result.tokenizer.lacks:
        st.caption(f"This tokenizer has no Rust backend, so it gives no {listing(lacks).replace(' and ', ' or ')}.")
    total = sum(map(len, result.rows))
    table(total, lambda start, stop: id_table(result, start, stop), key="id_table", label="ID table")
    with st.container(horizontal=True):
        st.download_button("Download CSV", lambda: id_table_csv(result), "tokens.csv", "text/csv", on_click="ignore")
        st.download_button(
            "Download JSON", lambda: json.dumps(result.to_dict()), "tokens.json", "application/json", on_click="ignore"
        )
