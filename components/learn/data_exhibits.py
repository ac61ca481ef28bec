"""Exhibits of several texts."""

import streamlit as st

from components.batch.masking_view import masking_view
from components.batch.padding import padding_controls
from components.batch.tensor_view import tensor_view
from components.learn.playground import Draw, Playground
from components.shell.state.learn import MAX_BATCH_SIZE
from components.widgets import notices, paragraph
from components.widgets.chips import chip_lines
from components.widgets.table import Share, Table, tables
from components.widgets.token_view import token_view
from tokenloupe.auditing.statistics import summary
from tokenloupe.batching.rows import read_rows
from tokenloupe.batching.tensors import Batch
from tokenloupe.building.built import MAX_CHARACTERS_IN_PROCESS, build
from tokenloupe.building.corpus import Corpus
from tokenloupe.building.recipe import Recipe
from tokenloupe.core.wording import count
from tokenloupe.encoding import encode
from tokenloupe.learning.tickets import audit_tickets, find_duplicates, ticket_batches
from tokenloupe.rendering.chips import MAX_CHIPS, Line, token_chips

_ROWS_LABEL = "Texts, one on each line"
_USUAL_LENGTH = 32
_MIN_LENGTH = 8


def batch(playground: Playground) -> Draw:
    playground.text_box(_ROWS_LABEL)
    tokenizer = playground.tokenizer()
    padding_controls(tokenizer(), playground.settings, playground.apply, key=f"{playground.key}_padding")

    def draw() -> None:
        rows = read_rows(playground.text)
        result = encode(tokenizer(), rows.texts, rows.pairs, **playground.settings.changed())
        _tensors(playground, Batch(result), "input_ids", "attention_mask")

    return draw


def masking(playground: Playground) -> None:
    def texts() -> tuple[str, ...]:
        playground.check_lengths()
        return read_rows(playground.text).texts

    playground.text_box(_ROWS_LABEL)
    masking_view(playground.tokenizer(), texts, playground.choices.grids, key=f"{playground.key}_masking")


def leak(playground: Playground) -> Draw:
    # Within this size, fitting is quick enough to follow every keystroke.
    limit, key = MAX_CHARACTERS_IN_PROCESS // 2, playground.key
    left, right = st.columns(2)
    with left:
        playground.box("Training texts", "train", "\n".join(playground.exhibit.train), limit)
    with right:
        playground.box("Test text", "text", "\n".join(playground.exhibit.texts), limit)
    leaks = st.toggle("Leak: fit on the test text too", **playground.bind_choice("leaks"))

    def draw() -> None:
        training, test = playground.read("train"), playground.text
        if not training.strip():
            notices.note("", "Type a training text to make a vocabulary from.", key=f"{key}_empty")
            return
        built = build(Recipe(), Corpus.from_lines(training, test), leak=leaks)
        paragraph.caption("The vocabulary, with each entry's ID", key=f"{key}_about")
        entries = token_chips(built.tokenizer, range(min(len(built.entries), MAX_CHIPS)), show_ids=True)
        chip_lines([Line(entries)], key=f"{key}_entries")
        token_view(encode(built.tokenizer, test), key=f"{key}_view", boxes=playground.boxes, budget=False)
        paragraph.markdown(f"**{built.score.unknown_rate:.0%}** of the test tokens are unknown.", key=f"{key}_rate")

    return draw


def duplicates(playground: Playground) -> None:
    rows = [
        (one.test, one.training, "yes" if one.test == one.training else "no")
        for one in playground.tokenizer()().derived(find_duplicates)
    ]
    header = ["Test ticket", "Training ticket with the same IDs", "Same text?"]
    note = "A ticket that is in the test split twice is listed twice." if len(set(rows)) < len(rows) else ""
    tables([Table("Repeated tickets", rows, header, note, wide=True)], key=f"{playground.key}_table")


def audit(playground: Playground) -> None:
    tickets = playground.tokenizer()().derived(audit_tickets)
    length = _length_slider(playground, tickets.lengths.longest)
    cut = tickets.lengths.loss(length).truncated_rows
    st.markdown(f"Overall, **{cut / len(tickets.rows):.0%}** of tickets are cut: {cut} of {len(tickets.rows)}.")
    rows = [
        (group.value, Share(group.truncation_rate), f"{group.truncated_rows} of {group.rows}")
        for group in summary.group_rates(tickets, tickets.groups[0], length)
    ]
    tables([Table("By label", rows, ["Label", "Share cut", "Tickets cut"])], key=f"{playground.key}_table")


def loader(playground: Playground) -> Draw:
    tokenizer, length = playground.tokenizer()(), playground.settings.max_length or _USUAL_LENGTH
    with st.container(horizontal=True, vertical_alignment="bottom"):
        size = st.number_input("Batch size", 1, MAX_BATCH_SIZE, width=150, **playground.bind_choice("batch_size"))
        number_place = st.container(width="content")
        by_length = st.toggle("Sort by length", **playground.bind_choice("by_length"))
    batches = ticket_batches(tokenizer, size, by_length=by_length)
    playground.choices.batch_number = min(playground.choices.batch_number, len(batches))
    number = number_place.number_input("Batch", 1, len(batches), width=150, **playground.bind_choice("batch_number"))
    costs = summary.padding_costs(tokenizer.derived(audit_tickets), length, size)
    st.markdown(
        f"Over all {count(len(batches), 'batch', 'batches')}, padding wastes "
        f"**{costs['length_sorted' if by_length else 'per_batch'].waste:.0%}** of the positions. Padding every row to "
        f"the max length of {length} would waste {costs['fixed'].waste:.0%}.\n\nBatch {number} on its own:"
    )
    result = encode(tokenizer, batches[number - 1], truncation=True, max_length=length, padding="longest")
    return lambda: _tensors(playground, Batch(result), "attention_mask")


def _tensors(playground: Playground, batch: Batch, *names: str) -> None:
    tensor_view(batch, playground.choices.grids, key=f"{playground.key}_tensors", on_fix=playground.apply, names=names)


def _length_slider(playground: Playground, longest: int) -> int:
    wanted = playground.settings.max_length or _USUAL_LENGTH
    ends = min(_MIN_LENGTH, wanted), max(longest + _MIN_LENGTH, wanted)
    length: int = st.slider("Max length", *ends, **playground.bind("max_length", _USUAL_LENGTH))
    return length
