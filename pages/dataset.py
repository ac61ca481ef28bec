"""Which max length should I use, and whose text does it cut?"""

from pathlib import Path

import streamlit as st

from components.dataset import charts, export, headline, progress, rows, source, state, tables
from components.widgets import picker
from tokenloupe.auditing import Audit
from tokenloupe.core.tokenizer import LoadedTokenizer

TABS = ("Lengths", "Groups", "Rows", "Words", "Padding", "Duplicates", "Export")


def show_audit(tokenizer: LoadedTokenizer, audit: Audit, texts: Path) -> None:
    max_length = headline.max_length_control(audit)
    headline.figures(audit, max_length)
    headline.advice(audit, max_length)
    views = {
        "Lengths": lambda: charts.lengths_view(audit, max_length),
        "Groups": lambda: tables.groups_view(audit, max_length),
        "Rows": lambda: rows.rows_view(audit, texts, max_length),
        "Words": lambda: tables.words_view(audit, max_length),
        "Padding": lambda: tables.padding_view(choices, audit, max_length),
        "Duplicates": lambda: rows.duplicates_view(audit, texts, max_length),
        "Export": lambda: export.export_view(choices, tokenizer, audit, texts, max_length),
        "Problems": lambda: tables.problems_view(audit),
    }
    names = [*TABS, "Problems"] if audit.problems else TABS
    for name, tab in zip(names, st.tabs(names, key="dataset_tab", on_change="rerun"), strict=True):
        if tab.open:
            with tab:
                views[name]()


choices = state.current()
tokenizer = picker.picker()
source.file_bar(choices)
request = source.choose_request(choices)
if tokenizer and request and (audit := progress.finished_audit(choices, tokenizer, request)) and choices.job:
    show_audit(tokenizer, audit, choices.job.exchange.texts)
