"""Examples, exact text and sharing."""

import streamlit as st

from components.explore.examples import EXAMPLES
from components.shell import links
from components.shell.internals import release
from components.shell.state import workspace
from components.shell.synced import synced
from components.widgets import notices, picker
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.text_files import read_text_file
from tokenloupe.loading.demo import DEMO_NAME

_UPLOAD_MEGABYTES = 5


def toolbar() -> None:
    with st.container(horizontal=True, horizontal_alignment="right", gap="small", key="explore_toolbar"):
        st.menu_button("Examples", list(EXAMPLES), type="tertiary", key="example", on_click=_open_example)
        exact = st.popover("Exact text", type="tertiary", key="exact_text", on_change="rerun")
        share = st.popover("Share", type="tertiary", key="share", on_change="rerun")
    if exact.open:
        with exact:
            _exact_text()
    if share.open:
        with share:
            _share()
    if failure := st.session_state.pop("upload_failure", None):
        notices.error(failure, key="upload_error")


def _open_example() -> None:
    example, state = EXAMPLES[st.session_state["example"]], workspace.current()
    state.set_texts(example.text, example.pair)
    state.settings = example.settings


def _exact_text() -> None:
    st.caption("A browser's box changes line ends and hides some characters. These two keep a text exact.")
    st.toggle(
        "Escapes",
        help=r"Read and show `\r`, `\t`, `\u200b` and `\\` as escapes.",
        **synced("escapes", workspace.current().escapes, workspace.current().switch_escapes),
    )
    # A new key empties the uploader, so that the same file can be chosen again.
    key = f"text_file_{st.session_state.get('text_files', 0)}"
    st.file_uploader("Open a text file", key=key, max_upload_size=_UPLOAD_MEGABYTES, on_change=_open_file, args=(key,))


def _open_file(key: str) -> None:
    if upload := st.session_state[key]:
        st.session_state["text_files"] = st.session_state.get("text_files", 0) + 1
        state = workspace.current()
        try:
            state.set_texts(read_text_file(upload.getvalue(), upload.name), state.pair)
        except TokenloupeError as error:
            st.session_state["upload_failure"] = error
        release(upload)


def _share() -> None:
    state = workspace.current()
    try:
        link = links.share_link(st.context.url or "", state)
    except TokenloupeError as error:
        notices.error(error, key="share_error")
        return
    st.caption("This link holds your text, the checkpoint and every setting.")
    st.code(link, language=None, width=420)
    if picker.is_own(str(state.checkpoint)) or state.checkpoint == DEMO_NAME:
        st.caption("It does not hold this tokenizer. Save that on the Tokenizer page, and send it along.")
