"""The max length control, the recommendation and the statistics that answer to them."""

from typing import Any

import streamlit as st

from components.dataset.controls import naming_controls
from components.shell.state import workspace
from components.shell.state.dataset import DatasetState
from components.shell.state.synced import synced
from components.widgets import notices
from components.widgets.uploader import encoding_choice
from tokenloupe.auditing import SAMPLE, Audit
from tokenloupe.auditing.reading.columns import UnusedColumn
from tokenloupe.auditing.reports.text_report import describe_problems, percent
from tokenloupe.auditing.statistics.lengths import round_up
from tokenloupe.auditing.statistics.summary import group_rates, recommend
from tokenloupe.core.errors import Fix
from tokenloupe.core.limits import MAX_LENGTH
from tokenloupe.core.wording import count, quoted
from tokenloupe.encoding.plan import set_max_length

# Fewer rows than this say little about a label.
_MIN_GROUP_ROWS = 5
# Short enough that the first screen shows something being cut.
_SAMPLE_LENGTH = 32


def chosen_max_length(audit: Audit) -> int:
    """The workspace's max length, which starts at the recommended one."""
    opening = _SAMPLE_LENGTH if audit.files[0].table.file == SAMPLE else recommend(audit).max_length
    return max(workspace.current().settings.max_length or opening, audit.special_tokens + 1)


def encoding_guesses(state: DatasetState, audit: Audit) -> None:
    """Say which encodings were guessed, and offer the others."""
    if guess := next((file.table.guess for file in audit.files if file.table.guess), None):
        items = [notices.Notice("Check the encoding.", naming_controls(note).detail) for note in audit.encoding_guesses]
        notices.show(items, key="dataset_encoding_guesses")
        encoding_choice(guess, guess.encoding, state.set_encoding, key=f"dataset_{hash(guess)}")


def max_length_control(audit: Audit, length: int) -> None:
    state, smallest = workspace.current(), audit.special_tokens + 1
    largest = min(max(round_up(audit.lengths.longest), length, smallest + 1), MAX_LENGTH)

    def choose(new: int) -> None:
        if new != length:  # A control that was away during an audit reports its old value, which nobody chose.
            state.apply(set_max_length(new))

    def bound(name: str) -> dict[str, Any]:
        # Streamlit resets a widget whose range changes, unless it is a new widget.
        return synced(f"{name}_{smallest}_{largest}", length, choose)

    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        st.slider(
            "Max length", smallest, largest, help="In tokens, special tokens included.", **bound("dataset_slider")
        )
        st.number_input(
            "Exact max length", smallest, MAX_LENGTH, label_visibility="collapsed", width=130, **bound("dataset_length")
        )


def statistics(audit: Audit, max_length: int) -> None:
    lengths, loss = audit.lengths, audit.lengths.loss(max_length)
    shown = [
        ("Rows", lengths.rows, ("about " if audit.is_estimate else "") + count(lengths.tokens, "token")),
        ("Rows truncated", loss.truncated_rows, f"{percent(loss.truncated_rows, lengths.rows)} of rows"),
        ("Tokens dropped", loss.dropped_tokens, f"{percent(loss.dropped_tokens, lengths.tokens)} of tokens"),
        ("Unknown tokens", audit.unknown_tokens, f"{percent(audit.unknown_tokens, lengths.tokens)} of tokens"),
    ]
    if audit.replies:
        left, replies = audit.replies.loss(max_length), len(audit.replies.rows)
        kept = lengths.tokens - loss.dropped_tokens
        shown[3:] = shown[3:] if audit.unknown_tokens else []
        shown += [
            ("Trained tokens", left.trained_tokens, f"of {kept:,} kept"),
            ("Replies cut", left.cut_replies, f"and {left.lost_replies:,} lost, of {replies:,}"),
        ]
    with st.container(horizontal=True):
        for label, value, share in shown:
            st.metric(label, f"{value:,}", delta_description=share, width=150)


def advice(state: DatasetState, audit: Audit, max_length: int) -> None:
    best = recommend(audit)
    fixes = [] if best.max_length == max_length else [set_max_length(best.max_length)]
    items = [notices.Notice(f"Recommended max length: {best.max_length:,}.", best.reason, "info", fixes)]
    items += [_unused(column) for column in audit.columns.unused]
    if audit.model_limit and max_length > audit.model_limit:
        headline = f"The model accepts at most {audit.model_limit:,} tokens."
        items.append(notices.Notice(headline, "Longer rows would fail.", fixes=[set_max_length(audit.model_limit)]))
    elif (
        (limit := audit.limit)
        and limit.tokens <= max_length
        and (cut := audit.lengths.loss(limit.tokens).truncated_rows)
    ):
        remedy = (
            set_max_length(limit.tokens)
            if limit.tokens < max_length
            else Fix("Show what is lost", {"column": "", "value": ""})
        )
        items.append(notices.Notice(str(limit), f"It cuts {count(cut, 'row')}.", fixes=[remedy]))
    items += _hardest_hit(audit, max_length)
    if problems := describe_problems(audit.problems.counts):
        items.append(notices.Notice(problems, "", fixes=[Fix("Show their lines", {"tab": "Problems"})]))
    items += [notices.of_message(naming_controls(note), "info") for note in audit.notes]
    if fix := notices.show(items, key="dataset_advice"):
        _apply(state, fix)
        st.rerun()


def _unused(unused: UnusedColumn) -> notices.Notice:
    label = {"pair": "Count it as the second text", "completion": "Count it as the completion"}
    fixes = [Fix(label[unused.role], {"role": unused.role, "chosen": unused.column})] if unused.role else []
    return notices.Notice(unused.headline, "", "warning" if unused.is_likely else "info", fixes)


def _apply(state: DatasetState, fix: Fix) -> None:
    match dict(fix.changes):
        case {"tab": str(tab)}:
            state.tab = tab
        case {"column": str(column), "value": str(value)}:
            state.show_rows("Truncated", column, value)
        case {"role": "pair" | "completion" as role, "chosen": str(column)}:
            state.choose_for(state.files()[0].name)
            state.parts[role] = column
        case _:
            workspace.current().apply(fix)


def _hardest_hit(audit: Audit, max_length: int) -> list[notices.Notice]:
    """The label or slice that is cut most, if that is at least twice as often as the whole data set."""
    overall = audit.lengths.loss(max_length).truncated_rows / audit.lengths.rows
    hit = [
        (rates, group.column)
        for group in audit.groups
        for rates in group_rates(audit, group, max_length)
        if rates.rows >= _MIN_GROUP_ROWS and rates.truncated_rows > 1 and rates.truncation_rate >= 2 * overall
    ]
    if not hit:
        return []
    worst, column = max(hit, key=lambda entry: entry[0].truncation_rate)
    headline = f"The cut falls hardest on {quoted(column)} = {quoted(worst.value)}."
    detail = (
        f"{worst.truncated_rows:,} of its {worst.rows:,} rows are truncated, against {percent(overall, 1)} overall."
    )
    return [notices.Notice(headline, detail, fixes=[Fix("Show its rows", {"column": column, "value": worst.value})])]
