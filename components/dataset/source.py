"""The sidebar: which column plays which part, how to read the file, and which tokenizers to compare."""

from dataclasses import replace
from functools import partial
from typing import Any, get_args

import streamlit as st

from components.dataset import controls
from components.dataset.controls import COLUMN_LABELS, READING_LABELS
from components.shell.state import workspace
from components.shell.state.dataset import MAX_COMPARED, ColumnRole, DatasetState
from components.shell.state.own_tokenizers import SUFFIX
from components.shell.state.synced import synced
from components.widgets import notices, picker
from tokenloupe.auditing import SAMPLE, Columns, DataFile
from tokenloupe.auditing.reading.guessing import Preview, preview
from tokenloupe.auditing.row_formats import ROW_FORMATS
from tokenloupe.auditing.running.worker import USE_THE_COMMAND, Request
from tokenloupe.core.errors import Fix, TokenloupeError
from tokenloupe.core.inputs import Objective
from tokenloupe.core.messages import Message
from tokenloupe.core.text_files import USUAL_ENCODINGS
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import listing, quoted, visible
from tokenloupe.core.workers import run_isolated
from tokenloupe.data.data_file import FORMATS, LAST_HEADER_LINE

_FORMAT_NAMES = {"csv": "CSV or TSV", "json": "JSON or JSON Lines", "conll": "CoNLL", "lines": "Plain lines"}
_HELP = {
    "text": "Texts, prompts, conversations, token IDs or lists of words.",
    "completion": "What follows each prompt, and is trained.",
    "target": "What an encoder-decoder learns to write. It is a sequence of its own, with its own lengths.",
    "slice": "Anything to compare rows by, such as language.",
    "split": "The column that says train or test.",
}


def compared_tokenizers(state: DatasetState) -> dict[str, LoadedTokenizer]:
    """The tokenizers under Compare with, by their names there. One that cannot be used is left out, with a notice."""
    # An own tokenizer that is gone, after a reload or because it was removed, cannot be loaded by its name.
    state.compared = [name for name in state.compared if picker.is_own(name) or not name.endswith(SUFFIX)]
    current = workspace.current().checkpoint
    names = [name for name in dict.fromkeys([*picker.names(), *state.compared]) if name != current]
    chosen = [name for name in state.compared if name in names]
    st.sidebar.multiselect(
        controls.COMPARE_WITH,
        names,
        format_func=picker.short_name,
        max_selections=MAX_COMPARED,
        accept_new_options=not picker.is_restricted(),
        placeholder="Other tokenizers",
        **synced("compared", chosen, lambda new: _compare_with(state, list(map(picker.meant, new))), "dataset"),
    )
    tokenizers = {}
    for number, name in enumerate(chosen):
        try:
            tokenizers[name] = picker.get(name)
        except TokenloupeError as error:
            _left_out(state, name, str(error), key=f"dataset_compared_{number}")
    return tokenizers


def usable_for(state: DatasetState, compared: dict[str, LoadedTokenizer]) -> dict[str, LoadedTokenizer]:
    """Those that can count the chosen rows. A choice that is left from another data set must not block this one."""
    usable = {}
    for number, (name, tokenizer) in enumerate(compared.items()):
        if reason := ROW_FORMATS[state.row_format].why_not_compared(tokenizer):
            _left_out(state, name, reason, key=f"dataset_unsuited_{number}")
        else:
            usable[name] = tokenizer
    return usable


def _left_out(state: DatasetState, name: str, reason: str, *, key: str) -> None:
    def remove(_: Fix) -> None:
        state.compared = [other for other in state.compared if other != name]

    fix = Fix("Remove it from Compare with", {})
    notices.show(
        [notices.Notice(f"{picker.short_name(name)} is not compared.", reason, "info", [fix])], key=key, on_fix=remove
    )


def choose_request(state: DatasetState) -> Request | None:
    """Draw the sidebar's controls, and return what they ask for. None if the file cannot be audited as it is."""
    files, test_files = state.files(), state.files("dataset_test")
    found, columns = _preview(state, files[0]), st.sidebar.container(gap="xsmall")
    if state.uploads:
        _reading_options(state)
    if isinstance(found, Message):
        error = TokenloupeError(controls.naming_controls(found), fixes=[Fix("Try again", {})])
        notices.error(error, key="dataset_unreadable", on_fix=lambda _: setattr(state, "previewed", None))
        return None
    chosen = _chosen_columns(state, found, files[0].name, has_splits=bool(test_files or files[0].split))
    with columns:
        _column_pickers(state, found, files[0].name, chosen)
    if (text := chosen["text"]) is None:
        has = listing([quoted(name) for name in found.row_formats], 12)
        notices.note("Which column holds the text?", f"The file has {has}. Choose one in the sidebar.", key="ask_text")
        return None
    own = state.parts if state.chosen_for == files[0].name else {}
    state.label = chosen["label"] or (None if "label" in own else "")
    state.row_format = found.row_formats[text] or "text"
    roles = Columns(
        text,
        chosen.get("pair"),
        tuple(filter(None, (chosen["label"], chosen["slice"]))),
        chosen.get("split"),
        chosen.get("completion"),
        target=chosen.get("target"),
        trainer="trl" if state.follows_trl and state.chosen_for == files[0].name else None,
        objective=state.objective if state.row_format == "ids" and state.chosen_for == files[0].name else None,
        is_guessed=own.get("text") != text and files[0] != SAMPLE,
    )
    return Request(files, roles, test_files)


def _compare_with(state: DatasetState, names: list[str]) -> None:
    state.compared = names
    state.show_tab("Groups")


def _preview(state: DatasetState, file: DataFile) -> Preview | Message:
    if state.preview is None or state.previewed != file:
        overrun = Message(f"{file.title} takes too much time or memory to open here.", f"{USE_THE_COMMAND}")
        try:
            with st.spinner("Reading the file…"):
                is_sample = file == SAMPLE
                state.preview = (
                    preview(file) if is_sample else run_isolated(preview, file, seconds=60, overrun_message=overrun)
                )
        except TokenloupeError as error:
            state.preview = error.message
            state.shows_options |= any(map(controls.is_for_reading, error.message.options))
        state.previewed = file
    return state.preview


def _chosen_columns(
    state: DatasetState, found: Preview, name: str, *, has_splits: bool
) -> dict[ColumnRole, str | None]:
    """The column for each role that these rows can have: the visitor's choice, or else the guess."""

    def column(role: ColumnRole, guess: str | None) -> str | None:
        value = state.parts.get(role, guess) if state.chosen_for == name else guess
        return value if value is None or value in found.row_formats else guess

    chosen: dict[ColumnRole, str | None] = {"text": column("text", found.text)}
    if chosen["text"] is None:
        return chosen
    if not ROW_FORMATS[found.row_formats[chosen["text"]] or "text"].holds_lists and len(found.row_formats) > 1:
        chosen |= {"pair": column("pair", found.pair), "completion": column("completion", None)}
        chosen["target"] = column("target", None)
    chosen |= {"label": column("label", found.label), "slice": column("slice", found.slice)}
    return chosen if has_splits else chosen | {"split": column("split", found.split)}


def _column_pickers(state: DatasetState, found: Preview, name: str, chosen: dict[ColumnRole, str | None]) -> None:
    def store(role: ColumnRole, column: str | None) -> None:
        state.choose_for(name)
        state.parts[role] = column

    if chosen["text"] is None:
        state.shows_columns = True
    # A widget in a closed expander never receives its value, and would send back its default.
    expander = st.expander(controls.CHOOSE_COLUMNS, **state.bind("shows_columns"))
    if not expander.open:
        return
    for role, column in chosen.items():
        bound = synced(f"{role}_{hash(tuple(found.row_formats))}", column, partial(store, role), "dataset")
        index = 0 if role == "text" and column else None
        expander.selectbox(
            COLUMN_LABELS[role],
            list(found.row_formats),
            index,
            visible,
            placeholder="None",
            help=_HELP.get(role),
            **bound,
        )
    if chosen["text"]:
        with expander:
            _training_options(state, name, found.row_formats[chosen["text"]])


def _training_options(state: DatasetState, name: str, row_format: str | None) -> None:
    def bound(field: str, unset: object) -> dict[str, Any]:
        def store(value: object) -> None:
            state.choose_for(name)
            setattr(state, field, value)

        return synced(field, getattr(state, field) if state.chosen_for == name else unset, store, "dataset")

    if row_format == "ids":
        st.selectbox(
            controls.OBJECTIVE, get_args(Objective), None, placeholder="As the rows suggest", **bound("objective", None)
        )
    if row_format != "words":
        meaning = "Label and cut the rows as TRL's trainers do, at 1,024 tokens unless you choose a max length."
        st.toggle("Train as TRL does", help=meaning, **bound("follows_trl", False))


def _reading_options(state: DatasetState) -> None:
    def option(flag: str) -> dict[str, Any]:
        name = flag.replace("-", "_")

        def store(value: Any) -> None:
            state.options = replace(state.options, **{name: None if value == "" else value})

        bound = synced(name, getattr(state.options, name), store, "dataset")
        return {"label": READING_LABELS[flag], "placeholder": "As detected"} | bound

    # A widget in a closed expander never receives its value, and would send back its default.
    expander = st.sidebar.expander(controls.READING_OPTIONS, **state.bind("shows_options"))
    if not expander.open:
        return
    with expander:
        st.selectbox(
            options=FORMATS,
            index=None,
            format_func=lambda name: _FORMAT_NAMES.get(name, name.title()),
            **option("format"),
        )
        st.selectbox(options=USUAL_ENCODINGS, index=None, accept_new_options=True, **option("encoding"))
        delimiters = ["comma", "semicolon", "tab", "pipe", "none"]
        st.selectbox(options=delimiters, index=None, accept_new_options=True, **option("delimiter"))
        no_header = "0 if the file has no header."
        st.number_input(min_value=0, max_value=LAST_HEADER_LINE, value=None, help=no_header, **option("header-line"))
        quoting = {True: "Enclose fields", False: "Are text"}
        st.selectbox(options=list(quoting), index=None, format_func=quoting.__getitem__, **option("quotes"))
        st.text_input(value=None, max_chars=200, **option("sheet"))
