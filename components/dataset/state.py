"""One visitor's choices on the Dataset page. They outlast a visit to another page."""

from dataclasses import dataclass, field, replace
from typing import Any

import streamlit as st

from components.dataset.jobs import Job
from components.dataset.storage import Stored
from components.shell.synced import synced
from tokenloupe.auditing import SAMPLE, DataFile
from tokenloupe.auditing.columns import Preview
from tokenloupe.auditing.summary import DEFAULT_BATCH_SIZE
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.data.data_file import ReadOptions


@dataclass
class DatasetState:
    upload: Stored[DataFile] | None = None
    test_upload: Stored[DataFile] | None = None
    uploads_taken: int = 0
    options: ReadOptions = field(default_factory=ReadOptions)
    previewed: DataFile | None = None
    preview: Preview | str = ""
    """Of the file in `previewed`, or why there is none."""
    parts: dict[str, str | None] = field(default_factory=dict)
    """The column chosen for text, pair, label, slice and split."""
    has_label: bool = False
    batch_size: int = DEFAULT_BATCH_SIZE
    job: Job | None = None

    @property
    def file(self) -> DataFile:
        return SAMPLE if self.upload is None else self._stored(self.upload)

    @property
    def test_file(self) -> DataFile | None:
        return None if self.test_upload is None else self._stored(self.test_upload)

    def drop_job(self) -> None:
        if self.job:
            self.job.discard()
        self.job = None

    def drop_test_file(self) -> None:
        if self.test_upload:
            self.drop_job()
            self.test_upload.release()
        self.test_upload = None

    def drop_files(self) -> None:
        self.drop_job()
        self.drop_test_file()
        if self.upload:
            self.upload.release()
        self.upload, self.options, self.parts, self.previewed = None, ReadOptions(), {}, None

    def _stored(self, upload: Stored[DataFile]) -> DataFile:
        if file := upload.get():
            return replace(file, options=self.options)
        raise TokenloupeError("Your file was removed to make room on the server, after going unused. Upload it again.")


def current() -> DatasetState:
    state: DatasetState = st.session_state.setdefault("dataset", DatasetState())
    return state


def remembered(name: str, options: list[Any]) -> dict[str, Any]:
    """Widget arguments for a choice that stays while its tab is closed, for as long as it is among the options."""
    choices = st.session_state.setdefault("dataset_choices", {})
    value = choices[name] if choices.get(name) in options else options[0]
    return {"options": options} | synced(f"dataset_{name}", value, lambda new: choices.update({name: new}))
