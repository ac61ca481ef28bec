"""The max length control, the recommendation and the figures that answer to them."""

from typing import Any

import streamlit as st

from components.shell.state import workspace
from components.shell.synced import synced
from components.widgets import notices
from tokenloupe.auditing import SAMPLE, Audit
from tokenloupe.auditing.lengths import round_up
from tokenloupe.auditing.summary import group_rates, recommend
from tokenloupe.auditing.text_report import describe_problems, percent
from tokenloupe.core.limits import MAX_LENGTH
from tokenloupe.core.wording import count, quoted
from tokenloupe.encoding.plan import set_max_length

# Fewer rows than this say little about a label.
_SMALLEST_GROUP = 5
# Short enough that the first screen shows something being cut.
_SAMPLE_LENGTH = 32


def max_length_control(audit: Audit) -> int:
    """The workspace's max length, which starts at the recommended one."""
    state = workspace.current()
    smallest = audit.special_tokens + 1
    opening = _SAMPLE_LENGTH if audit.files[0].table.file == SAMPLE else recommend(audit).max_length
    length = max(state.settings.max_length or opening, smallest)
    largest = min(max(round_up(audit.lengths.longest), length, smallest + 1), MAX_LENGTH)

    def bound(name: str) -> dict[str, Any]:
        return synced(name, length, lambda new: state.apply(set_max_length(new)))

    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        st.slider(
            "Max length", smallest, largest, help="In tokens, special tokens included.", **bound("dataset_slider")
        )
        st.number_input(
            "Exact max length", smallest, MAX_LENGTH, label_visibility="collapsed", width=130, **bound("dataset_length")
        )
    return length


def figures(audit: Audit, max_length: int) -> None:
    lengths, loss = audit.lengths, audit.lengths.loss(max_length)
    shown = [
        ("Rows", lengths.rows, count(lengths.tokens, "token")),
        ("Rows truncated", loss.truncated_rows, f"{percent(loss.truncated_rows, lengths.rows)} of rows"),
        ("Tokens dropped", loss.dropped_tokens, f"{percent(loss.dropped_tokens, lengths.tokens)} of tokens"),
        ("Unknown tokens", audit.unknown_tokens, f"{percent(audit.unknown_tokens, lengths.tokens)} of tokens"),
    ]
    with st.container(horizontal=True):
        for label, value, share in shown:
            st.metric(label, f"{value:,}", delta_description=share, width=170)


def advice(audit: Audit, max_length: int) -> None:
    best = recommend(audit)
    fixes = [] if best.max_length == max_length else [set_max_length(best.max_length)]
    items = [notices.Notice(f"Recommended max length: {best.max_length:,}.", best.reason, "info", fixes)]
    if audit.model_limit and max_length > audit.model_limit:
        headline = f"The model accepts at most {audit.model_limit:,} tokens."
        items.append(notices.Notice(headline, "Longer rows would fail.", fixes=[set_max_length(audit.model_limit)]))
    items += _hardest_hit(audit, max_length)
    if problems := describe_problems(audit.problem_counts):
        items.append(notices.Notice(problems, "The Problems tab gives their lines."))
    items += [notices.Notice("", note, "info") for note in audit.notes]
    if fix := notices.show(items, key="dataset_advice"):
        workspace.current().apply(fix)
        st.rerun()


def _hardest_hit(audit: Audit, max_length: int) -> list[notices.Notice]:
    """The label or slice that is cut most, if that is at least twice as often as the whole data set."""
    overall = audit.lengths.loss(max_length).truncated_rows / audit.lengths.rows
    hit = [
        (rates, group.column)
        for group in audit.groups
        for rates in group_rates(audit, group, max_length)
        if rates.rows >= _SMALLEST_GROUP and rates.truncated_rows > 1 and rates.truncation_rate >= 2 * overall
    ]
    if not hit:
        return []
    worst, column = max(hit, key=lambda entry: entry[0].truncation_rate)
    headline = f"The cut falls hardest on {quoted(column)} = {quoted(worst.value)}."
    detail = (
        f"{worst.truncated_rows:,} of its {worst.rows:,} rows are truncated, against {percent(overall, 1)} overall."
    )
    return [notices.Notice(headline, detail)]
