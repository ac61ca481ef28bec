"""Choose the file, how to read it, and which column plays which part."""

from dataclasses import replace
from typing import Any

import streamlit as st

from components.dataset.state import DatasetState
from components.dataset.storage import Stored
from components.shell import internals
from components.shell.synced import synced
from components.widgets import notices
from tokenloupe.auditing import SAMPLE, Columns, DataFile
from tokenloupe.auditing.columns import Preview, preview
from tokenloupe.auditing.worker import USE_THE_COMMAND, Request
from tokenloupe.core.errors import Fix, TokenloupeError
from tokenloupe.core.limits import MAX_DATASET_BYTES
from tokenloupe.core.wording import quoted, visible
from tokenloupe.core.workers import run_isolated
from tokenloupe.data.data_file import FORMATS, LAST_HEADER_LINE

_FORMAT_NAMES = {"csv": "CSV or TSV", "json": "JSON or JSON Lines", "lines": "Plain lines"}
_ENCODINGS = ["utf-8", "utf-16", "cp1252", "cp1250", "cp1251", "cp1253", "mac_roman", "shift_jis", "gb18030", "euc_kr"]
_OPTIONAL_PARTS = {
    "pair": "Second text column",
    "label": "Label column",
    "slice": "Slice column",
    "split": "Split column",
}
_HELP = {"slice": "Anything to compare rows by, such as language.", "split": "The column that says train or test."}


def file_bar(state: DatasetState) -> None:
    """The file's name, and the ways to replace it."""
    with st.container(horizontal=True, vertical_alignment="center"):
        title = st.container(width="stretch")
        with st.popover("Upload a data set", icon=":material/upload:", key=f"dataset_popover_{state.uploads_taken}"):
            if upload := _receive(state, "Data set", "file"):
                state.drop_files()
                state.upload = upload
                st.rerun()
            st.caption("CSV, TSV, JSON, JSON Lines, Parquet, Excel or one text a line; gzipped or not.")
            if state.upload and (upload := _receive(state, "A second file, as the test split", "test")):
                state.drop_test_file()
                state.test_upload = upload
                st.rerun()
        if state.test_upload:
            st.button("Remove the test file", on_click=state.drop_test_file)
        if state.upload:
            st.button("Back to the sample", on_click=state.drop_files)
    if state.upload is None:
        title.markdown("**Sample: support tickets.** Model-written and model-labelled.")
    else:
        test = f", with {visible(state.test_file.name)} as the test split" if state.test_file else ""
        title.text(visible(state.file.name) + test)


def choose_request(state: DatasetState) -> Request | None:
    """Draw the sidebar's controls, and return what they ask for. None if the file cannot be read as it is."""
    columns, reading = st.sidebar.container(gap="small"), st.sidebar.container()
    found = _preview(state)
    if state.upload:
        with reading.expander("Reading options", expanded=isinstance(found, str)):
            _reading_options(state)
    if isinstance(found, str):
        error = TokenloupeError(found, [Fix("Try again", {})])
        notices.error(error, key="dataset_unreadable", on_fix=lambda _: setattr(state, "previewed", None))
        return None
    with columns:
        text = _column_choice(state, found, "text", "Text column")
        optional = [part for part in _OPTIONAL_PARTS if not (part == "split" and state.test_upload)]
        chosen = {part: _column_choice(state, found, part, _OPTIONAL_PARTS[part]) for part in optional}
    state.has_label = chosen["label"] is not None
    groups = tuple(name for name in (chosen["label"], chosen["slice"]) if name)
    return Request(state.file, Columns(text, chosen["pair"], groups, chosen.get("split")), state.test_file)


def _receive(state: DatasetState, label: str, role: str) -> Stored[DataFile] | None:
    """Move an upload from the server's memory to its disk. The next run has a new, empty uploader."""
    upload = st.file_uploader(label, key=f"dataset_{role}_{state.uploads_taken}")
    if upload is None:
        return None
    state.uploads_taken += 1
    internals.release(upload)
    if upload.size > MAX_DATASET_BYTES:
        raise TokenloupeError(
            f"{quoted(upload.name)} is over the limit of {MAX_DATASET_BYTES >> 20} MB. {USE_THE_COMMAND}"
        )
    stored: Stored[DataFile] = Stored()
    try:
        (stored.folder / "upload").write_bytes(upload.getvalue())
    except OSError as error:
        raise TokenloupeError(f"The server could not store the file: {error.strerror}. Try a smaller one.") from error
    stored.fill(DataFile(stored.folder / "upload", upload.name))
    return stored


def _preview(state: DatasetState) -> Preview | str:
    file = state.file
    if state.previewed != file:
        overrun = f"{file.title} takes too much time or memory to open here. {USE_THE_COMMAND}"
        try:
            with st.spinner("Reading the file…"):
                is_sample = file == SAMPLE
                state.preview = (
                    preview(file) if is_sample else run_isolated(preview, file, seconds=60, overrun_message=overrun)
                )
        except TokenloupeError as error:
            state.preview = str(error)
        state.previewed = file
    return state.preview


def _column_choice(state: DatasetState, found: Preview, part: str, label: str) -> str | None:
    value = state.parts.get(part, "")
    if value is not None and value not in found.columns:
        value = getattr(found, part, None)
    st.selectbox(
        label,
        found.columns,
        index=0 if part == "text" else None,
        placeholder="None",
        format_func=visible,
        help=_HELP.get(part),
        **synced(f"dataset_{part}", value, lambda name: state.parts.update({part: name})),
    )
    return value


def _reading_options(state: DatasetState) -> None:
    def option(name: str) -> dict[str, Any]:
        def store(value: Any) -> None:
            state.options = replace(state.options, **{name: None if value == "" else value})

        return {"placeholder": "Automatic"} | synced(f"dataset_{name}", getattr(state.options, name), store)

    st.selectbox("Format", FORMATS, None, lambda name: _FORMAT_NAMES.get(name, name.title()), **option("format"))
    st.selectbox("Encoding", _ENCODINGS, None, accept_new_options=True, **option("encoding"))
    delimiters = ["comma", "semicolon", "tab", "pipe", "none"]
    st.selectbox("Delimiter", delimiters, None, accept_new_options=True, **option("delimiter"))
    st.number_input(
        "Header line", 0, LAST_HEADER_LINE, None, help="0 if the file has no header.", **option("header_line")
    )
    st.selectbox("Quotes", [True, False], None, lambda on: "Enclose fields" if on else "Are text", **option("quotes"))
    st.text_input("Sheet", None, max_chars=200, **option("sheet"))
