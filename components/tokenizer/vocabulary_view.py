"""Search and filter the vocabulary, with counts of what was found."""

from functools import partial

import streamlit as st

from components.shell.state.tokenizer import TokenizerState
from components.widgets import notices, paragraph
from components.widgets.live_text import get_text, live_text
from components.widgets.panel import panel
from components.widgets.table import Share, Table, table, tables
from components.widgets.word_grid import word_grid
from tokenloupe.core.pieces import read_piece
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import count
from tokenloupe.describing.vocabulary import MAX_CHARTED_LENGTH, Vocabulary, read_vocabulary
from tokenloupe.explaining.word_forms import ask_about_word

_BOX = "vocabulary_search"
_MAX_QUERY = 1_024
_MAX_SCRIPTS = 12


def vocabulary_view(tokenizer: LoadedTokenizer) -> None:
    with st.spinner("Reading the vocabulary…"):
        vocabulary = tokenizer.derived(read_vocabulary)
    text, kind, script = st.columns([2, 1, 1])
    state = TokenizerState.current()
    hint = "A word, a piece, an ID, or IDs such as 100-199"
    with text:
        live_text("Search", key=_BOX, initial=state.query, placeholder=hint, rows=1, is_one_line=True)
    # A filter that was set for another vocabulary stays in view, so that it can be cleared.
    for place, column, field in ((kind, "kind", "kinds"), (script, "script", "scripts")):
        options = dict.fromkeys([*vocabulary.tally(column), *getattr(state, field)])
        place.multiselect(column.title(), list(options), placeholder="Any", **state.bind(field))
    panel(partial(_draw, tokenizer, vocabulary), key="search_results")


def _search() -> tuple[str, tuple[str, ...], tuple[str, ...]]:
    state = TokenizerState.current()
    return get_text(_BOX)[:_MAX_QUERY].replace("\n", ""), tuple(state.kinds), tuple(state.scripts)


def _draw(tokenizer: LoadedTokenizer, vocabulary: Vocabulary) -> None:
    search = _search()
    found = vocabulary.search(*search)
    if answer := ask_about_word(tokenizer, search[0]):
        word_grid(tokenizer, answer, key="word_forms")
    if not found:
        step = "Search for a shorter piece, or clear a filter."
        notices.note("No entry matches.", step, key="no_entries")
        return
    # A new key starts each search at its top.
    table(
        len(found),
        partial(_columns, tokenizer, found),
        key=f"vocabulary_{hash((tokenizer, search))}",
        label="Vocabulary",
    )
    paragraph.caption(f"{len(found):,} of {count(len(vocabulary), 'entry', 'entries')}", key="entries_found")
    tables(_tallies(found), key="entry_tallies", side_by_side=3)


def _columns(tokenizer: LoadedTokenizer, found: Vocabulary, start: int, stop: int) -> dict[str, list[object]]:
    rows = found.rows(start, stop)
    pieces = [read_piece(tokenizer, row["entry"], row["id"]) for row in rows]
    return {
        "ID": [row["id"] for row in rows],
        "entry": [row["entry"] for row in rows],
        "reads as": ["␣" + piece.label if piece.marker == "▁" else piece.label for piece in pieces],
        # The table draws a sign for every space.
        **{name: [row[name].replace(" ", "-") for row in rows] for name in ("kind", "script")},
    }


def _tallies(found: Vocabulary) -> list[Table]:
    scripts = list(found.tally("script").items())
    if len(scripts) > _MAX_SCRIPTS:
        rest = scripts[_MAX_SCRIPTS - 1 :]
        scripts[_MAX_SCRIPTS - 1 :] = [(f"{len(rest)} others", sum(number for _, number in rest))]
    lengths = [
        (f"{n} or more" if n == MAX_CHARTED_LENGTH else str(n), total)
        for n, total in sorted(found.tally("length").items())
    ]
    groups = {"By kind": list(found.tally("kind").items()), "By script": scripts, "By length in characters": lengths}
    return [
        Table(title, [(name, number, Share(number / len(found))) for name, number in counts])
        for title, counts in groups.items()
    ]
