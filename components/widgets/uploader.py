"""The one uploader: it hands its files over once, releases them, and is then empty again."""

from collections.abc import Callable, Sequence

import streamlit as st

from components.shell.internals import UploadedFile, release
from components.shell.state.uploads import UploadsState
from components.shell.synced import action
from components.widgets import notices
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.text_files import detect_encoding, guess_notice
from tokenloupe.core.wording import listing

__all__ = ["UploadedFile", "uploader"]


def uploader(
    label: str,
    *,
    key: str,
    on_upload: Callable[[Sequence[UploadedFile]], None],
    megabytes: int,
    several: bool = False,
    fills_a_box: bool = False,
) -> None:
    """`on_upload` must copy what it needs. A TokenloupeError from it is shown under the uploader.

    After a reload the visitor is told that the upload was lost, unless it `fills_a_box`, whose text is kept.
    """
    state = UploadsState.current()

    def take(given: UploadedFile | list[UploadedFile] | None) -> None:
        # The browser can name a file again after we have released it, and Streamlit then gives a placeholder.
        files = [file for file in (given if isinstance(given, list) else [given]) if isinstance(file, UploadedFile)]
        if not files:
            return
        state.rounds[key] = state.rounds.get(key, 0) + 1
        state.failures.pop(key, None)
        try:
            on_upload(files)
        except TokenloupeError as error:
            state.failures[key] = str(error)
        else:
            if fills_a_box:
                _name_guessed_encoding(files[0])
            else:
                state.remember(key, listing([file.name for file in files]))
        finally:
            for file in files:
                release(file)

    # A new key empties the uploader, so that the same file can be chosen again.
    binding = action(f"{key}_{state.rounds.get(key, 0)}", take, "on_change")
    st.file_uploader(label, accept_multiple_files=several, max_upload_size=megabytes, **binding)
    if failure := state.failures.get(key):
        error = TokenloupeError(failure, [notices.DISMISS])
        notices.error(error, key=f"{key}_error", on_fix=lambda _: state.failures.__delitem__(key))


def _name_guessed_encoding(file: UploadedFile) -> None:
    if notice := guess_notice(detect_encoding(file)):
        st.toast(f"{notice} If letters look wrong, save the file as UTF-8.", duration="long")
