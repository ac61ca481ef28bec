"""Exhibits of several texts."""

import pandas as pd
import streamlit as st

from components.batch.masking_view import masking_view
from components.batch.padding import padding_controls
from components.batch.tensor_view import tensor_view
from components.build.token_line import token_line
from components.learn.stand import Stand
from components.widgets import notices
from components.widgets.chips import chip_lines
from components.widgets.token_view import token_view
from tokenloupe.auditing import summary
from tokenloupe.batching.rows import read_rows
from tokenloupe.batching.tensors import Batch
from tokenloupe.building.built import MAX_CHARACTERS_IN_PROCESS, build
from tokenloupe.building.corpus import Corpus
from tokenloupe.building.recipe import Recipe
from tokenloupe.core.wording import count
from tokenloupe.encoding import encode
from tokenloupe.learning.tickets import audit_tickets, find_duplicates, ticket_batches

_ROWS_LABEL = "Texts, one on each line"
_USUAL_LENGTH = 32
_SHORTEST = 8


def batch(stand: Stand) -> None:
    rows = read_rows(stand.text_box(_ROWS_LABEL))
    tokenizer = stand.tokenizer()
    padding_controls(tokenizer, stand.settings, stand.apply, key=f"{stand.key}_padding")
    result = encode(tokenizer, rows.texts, rows.pairs, **stand.settings.changed())
    tensor_view(Batch(result), key=f"{stand.key}_tensors", on_fix=stand.apply, names=["input_ids", "attention_mask"])


def masking(stand: Stand) -> None:
    rows = read_rows(stand.text_box(_ROWS_LABEL))
    masking_view(stand.tokenizer(), rows.texts, key=f"{stand.key}_masking")


def leak(stand: Stand) -> None:
    # Within this size, fitting is quick enough to follow every keystroke.
    most = MAX_CHARACTERS_IN_PROCESS // 2
    left, right = st.columns(2)
    with left:
        training = stand.box("Training texts", "train", "\n".join(stand.exhibit.train), most)
    with right:
        test = stand.box("Test text", "text", "\n".join(stand.exhibit.texts), most)
    leaks = st.toggle("Leak: fit on the test text too", key=f"{stand.key}_leak")
    if not training.strip():
        notices.note("", "Type a training text to make a vocabulary from.", key=f"{stand.key}_empty")
        return
    built = build(Recipe(), Corpus.from_lines(training, test), leak=leaks)
    st.caption("The vocabulary, with each entry's ID")
    chip_lines([token_line(built.entries, numbered=True)], key=f"{stand.key}_entries")
    token_view(encode(built.tokenizer, test), key=f"{stand.key}_view", boxes=stand.boxes, budget=False)
    st.markdown(f"**{built.score.unknown_rate:.0%}** of the test tokens are unknown.")


def duplicates(stand: Stand) -> None:
    rows = [
        (one.test, one.training, "yes" if one.test == one.training else "no")
        for one in stand.tokenizer().derived(find_duplicates)
    ]
    columns = ["Test ticket", "Training ticket with the same IDs", "Same text?"]
    st.dataframe(pd.DataFrame(rows, columns=columns), hide_index=True)
    if len(set(rows)) < len(rows):
        st.caption("A ticket that is in the test split twice is listed twice.")


def audit(stand: Stand) -> None:
    tickets = stand.tokenizer().derived(audit_tickets)
    length = _length_slider(stand, tickets.lengths.longest)
    cut = tickets.lengths.loss(length).truncated_rows
    st.markdown(f"Overall, **{cut / len(tickets.rows):.0%}** of tickets are cut: {cut} of {len(tickets.rows)}.")
    rows = [
        (group.value, group.truncation_rate * 100, f"{group.truncated_rows} of {group.rows}")
        for group in summary.group_rates(tickets, tickets.groups[0], length)
    ]
    bar = st.column_config.ProgressColumn(format="%.0f%%", min_value=0, max_value=100)
    table = pd.DataFrame(rows, columns=["Label", "Share cut", "Tickets cut"])
    st.dataframe(table, hide_index=True, column_config={"Share cut": bar})


def loader(stand: Stand) -> None:
    tokenizer, length = stand.tokenizer(), stand.settings.max_length or _USUAL_LENGTH
    with st.container(horizontal=True, vertical_alignment="bottom"):
        size = st.number_input("Batch size", 1, 16, 4, width=150, key=f"{stand.key}_size")
        number_place = st.container(width="content")
        by_length = st.toggle("Sort by length", key=f"{stand.key}_sorted")
    batches = ticket_batches(tokenizer, size, by_length=by_length)
    number = number_place.number_input("Batch", 1, len(batches), width=150, key=f"{stand.key}_number")
    costs = summary.padding_costs(tokenizer.derived(audit_tickets), length, size)
    st.markdown(
        f"Over all {count(len(batches), 'batch', 'batches')}, padding wastes "
        f"**{costs['length_sorted' if by_length else 'per_batch'].waste:.0%}** of the positions. Padding every row to "
        f"the max length of {length} would waste {costs['fixed'].waste:.0%}.\n\nBatch {number} on its own:"
    )
    result = encode(tokenizer, batches[number - 1], truncation=True, max_length=length, padding="longest")
    tensor_view(Batch(result), key=f"{stand.key}_tensors", on_fix=stand.apply, names=["attention_mask"])


def _length_slider(stand: Stand, longest: int) -> int:
    wanted = stand.settings.max_length or _USUAL_LENGTH
    ends = min(_SHORTEST, wanted), max(longest + _SHORTEST, wanted)
    length: int = st.slider("Max length", *ends, **stand.bind("max_length", _USUAL_LENGTH))
    return length
