"""The files that are audited, and the ways to replace them."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from components.shell.resources.storage import Stored
from components.shell.state.dataset import DatasetState, Role
from components.widgets.uploader import UploadedFile, uploader
from tokenloupe.auditing import DataFile
from tokenloupe.auditing.running.worker import USE_THE_COMMAND
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.limits import MAX_DATASET_BYTES
from tokenloupe.core.wording import listing, visible
from tokenloupe.data.sources import is_beside_the_data, with_named_splits

_MEGABYTES = MAX_DATASET_BYTES >> 20
_KINDS = (
    "Texts, conversations, prompts with completions, token IDs or lists of words. CSV, TSV, JSON, JSON Lines, "
    "Parquet, Arrow, Excel, CoNLL or one text a line; compressed or not."
)


def file_bar(state: DatasetState) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        title = st.container(width="stretch")
        # A new key closes it once a file has been taken.
        taken = "".join(upload.folder.name for upload in state.uploads.values())
        with st.popover("Upload a data set", icon=":material/upload:", key=f"dataset_popover_{taken}"):
            _uploader(state, "Data set, in one file or several", "dataset")
            st.caption(_KINDS)
            if state.uploads:
                _uploader(state, "A second file, as the test split", "dataset_test")
        if "dataset_test" in state.uploads:
            st.button("Remove the test file", on_click=state.drop_upload, args=["dataset_test"])
        if state.uploads:
            st.button("Back to the sample", on_click=state.drop_upload, args=["dataset", "dataset_test"])
    if not state.uploads:
        title.markdown("**Sample: support tickets.** Model-written and model-labelled.")
        return
    test = f", with {_names(state.files('dataset_test'))} as the test split" if "dataset_test" in state.uploads else ""
    title.text(_names(state.files()) + test)


def receive(state: DatasetState, role: Role, uploads: Sequence[UploadedFile]) -> None:
    """Move uploads from the server's memory to its disk."""
    uploads = [one for one in uploads if not is_beside_the_data(one.name)] or uploads
    if sum(len(one.content) for one in uploads) > MAX_DATASET_BYTES:
        raise TokenloupeError(f"That is over the limit of {_MEGABYTES} MB.", f"{USE_THE_COMMAND}")
    try:
        stored: Stored[Sequence[DataFile]] = Stored()
        files = [DataFile(stored.folder / str(number), one.name) for number, one in enumerate(uploads)]
        for file, upload in zip(files, uploads, strict=True):
            file.path.write_bytes(upload.content)
    except OSError as error:
        raise TokenloupeError(
            f"The server could not store the file: {error.strerror}.", "Try a smaller one."
        ) from error
    stored.fill(with_named_splits(files))
    state.drop_upload(role, "dataset_test")
    state.uploads[role] = stored
    if role == "dataset":
        state.choose_for(files[0].name)


def _uploader(state: DatasetState, label: str, role: Role) -> None:
    # The audit decodes these files itself, and the page offers the choice of encoding beside its result.
    uploader(
        label,
        key=role,
        on_upload=partial(receive, state, role),
        megabytes=_MEGABYTES,
        several=True,
        text_bytes=lambda _: None,
    )


def _names(files: Sequence[DataFile]) -> str:
    return listing([visible(file.name) for file in files], 3)
