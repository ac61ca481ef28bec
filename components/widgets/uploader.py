"""The one uploader: it hands its files over once, releases them, and is then empty again."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import streamlit as st

from components.shell import internals
from components.shell.state.synced import action, synced
from components.shell.state.uploads import GuessedFile, UploadedFile, UploadsState
from components.widgets import notices
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.text_files import Guess, decode_text, guess_in
from tokenloupe.core.wording import listing, quoted, visible

__all__ = ["UploadedFile", "encoding_choice", "uploader"]

Receiver = Callable[[Sequence[UploadedFile]], None]


def uploader(
    label: str,
    *,
    key: str,
    on_upload: Receiver,
    megabytes: int,
    several: bool = False,
    fills_a_box: bool = False,
    text_bytes: Callable[[UploadedFile], bytes | None] = lambda file: file.content,
) -> None:
    """Draw an uploader. A TokenloupeError from `on_upload` is shown under it.

    After a reload the visitor is told that the upload was lost, unless it `fills_a_box`, whose text is kept.
    `text_bytes` gives the bytes that will be decoded, or None for a file that the uploader should not look into. If
    their encoding has to be guessed, the visitor can choose another, and `on_upload` then gets that file as UTF-8.
    """
    state = UploadsState.current()

    def take(given: internals.UploadedFile | list[internals.UploadedFile] | None) -> None:
        # The browser can name a file again after we have released it, and Streamlit then gives a placeholder.
        held = [
            one for one in (given if isinstance(given, list) else [given]) if isinstance(one, internals.UploadedFile)
        ]
        if not held:
            return
        files = [UploadedFile(one.name, one.getvalue()) for one in held]
        for one in held:
            internals.release(one)
        state.rounds[key] = state.rounds.get(key, 0) + 1
        state.failures.pop(key, None)
        state.guessed.pop(key, None)
        try:
            on_upload(files)
        except TokenloupeError as error:
            state.failures[key] = error.message
            return
        if not fills_a_box:
            state.remember(key, listing([file.name for file in files]))
        state.guessed[key] = [
            GuessedFile(replace(file, content=content), guess, guess.encoding)
            for file in files
            if (content := text_bytes(file)) and (guess := guess_in(content))
        ]

    # A new key empties the uploader, so that the same file can be chosen again.
    name = f"{key}_{state.rounds.get(key, 0)}"
    megabytes = min(megabytes, st.get_option("server.maxUploadSize"))
    st.file_uploader(label, accept_multiple_files=several, max_upload_size=megabytes, **action(name, take, "on_change"))
    for number, one in enumerate(state.guessed.get(key, ())):
        if one.encoding == one.guess.encoding:
            notices.show([notices.Notice(f"Check {quoted(one.file.name)}.", str(one.guess))], key=f"{name}_{number}")
        encoding_choice(one.guess, one.encoding, partial(_read_again, key, one, on_upload), key=f"{name}_{number}")
    if failure := state.failures.get(key):
        error = TokenloupeError(failure, fixes=[notices.DISMISS])
        notices.error(error, key=f"{key}_error", on_fix=lambda _: state.failures.__delitem__(key))


def encoding_choice(guess: Guess, chosen: str, on_choose: Callable[[str], None], *, key: str) -> None:
    """Offer the first affected line as each encoding reads it, so that a visitor need not know their names."""
    readings = guess.readings()
    st.selectbox(
        "Encoding: choose the line that reads right",
        list(readings),
        format_func=lambda name: f"{visible(readings[name])}  ({name})",
        width=480,
        **synced(key, chosen, on_choose, "encoding"),
    )


def _read_again(key: str, guessed: GuessedFile, on_upload: Receiver, encoding: str) -> None:
    state, file = UploadsState.current(), guessed.file
    state.failures.pop(key, None)
    try:
        on_upload([replace(file, content=decode_text(file.content, file.name, encoding=encoding).encode())])
        guessed.encoding = encoding
    except TokenloupeError as error:
        state.failures[key] = error.message
