"""Escapes and files, which keep a text exact where a browser's box would change it."""

from collections.abc import Sequence

import streamlit as st

from components.explore.input_boxes import tool
from components.shell.state.explore import ExploreState
from components.shell.state.history import undoable
from components.shell.state.synced import synced
from components.shell.state.typed_input import TypedInput
from components.widgets.uploader import UploadedFile, uploader
from tokenloupe.core.text_files import decode_text, read_text_file

_UPLOAD_MEGABYTES = 5


def exact_text() -> None:
    if not ExploreState.current().shows_exact_text:
        return
    typed = TypedInput.current()
    with tool("Exact text", "shows_exact_text"):
        escapes, file = st.columns(2)
        escapes.caption("A browser's box changes line ends and hides some characters. These two keep a text exact.")
        is_needed = typed.needs_escapes()
        escapes.toggle(
            "Escapes",
            help=r"Show and read `\r`, `\t`, `\u200b` and `\\` as escapes. The text itself stays the same.",
            disabled=is_needed,
            **synced("escapes", typed.escapes, typed.switch_escapes),
        )
        if is_needed:
            escapes.caption("They stay on while a text has a carriage return, which a box cannot hold.")
        with file:
            uploader(
                "Open a file", key="text_file", on_upload=_open_file, megabytes=_UPLOAD_MEGABYTES, fills_a_box=True
            )


@undoable("Open a file")
def _open_file(files: Sequence[UploadedFile]) -> None:
    """Fill the kind's first box. Only a text needs its byte-order mark and line ends kept."""
    typed, [file] = TypedInput.current(), files
    first_box, field = next(iter(typed.boxes.items()))
    if field.form in ("messages", "code"):
        typed.write_box(first_box, decode_text(file.getvalue(), file.name).replace("\r\n", "\n"))
        typed.edits_json = typed.edits_json or field.form == "messages"
    else:
        typed.write_box(first_box, read_text_file(file.getvalue(), file.name))
