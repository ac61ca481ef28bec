"""The rows that will not train as meant: how many, and one click to them."""

import streamlit as st

from components.shell.state.dataset import DatasetState
from components.widgets import notices
from tokenloupe.auditing import Audit
from tokenloupe.auditing.reports.findings import describe_findings
from tokenloupe.core.errors import Fix


def findings_view(state: DatasetState, audit: Audit, max_length: int, *, only_notes: bool = False) -> None:
    """Errors and warnings lead the page. Notes are drawn apart, below the statistics."""
    findings = [one for one in describe_findings(audit, max_length) if (one.severity == "note") == only_notes]
    if not findings:
        return
    with st.container(gap="xsmall"):
        for one in findings:
            show = Fix("Show this row" if one.rows == 1 else "Show these rows", {})
            notice = notices.Notice(one.headline, one.detail, one.severity, [show], code=one.code)
            if notices.show([notice], key=f"dataset_{one.code}{'_note' * only_notes}"):
                state.show_rows(one.code)
                st.rerun()
