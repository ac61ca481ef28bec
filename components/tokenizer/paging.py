"""Show a long list a page at a time, since a table sends all of its rows to the browser on every run."""

from math import ceil

import streamlit as st

PAGE_ROWS = 1_000


def page_of(total: int, noun: str, *, key: str) -> range:
    """Say how many rows there are, and return those of the chosen page."""
    pages, page = ceil(total / PAGE_ROWS), 1
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
        summary = st.empty()
        if pages > 1:
            page = st.pagination(pages, key=f"{key}_{total}", max_visible_pages=5)
    rows = range((page - 1) * PAGE_ROWS, min(page * PAGE_ROWS, total))
    summary.caption(f"{rows.start + 1:,} to {rows.stop:,} of {total:,} {noun}" if pages > 1 else f"{total:,} in all")
    return rows
