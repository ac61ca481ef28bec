"""Upload a tokenizer's files and make it this visitor's checkpoint."""

from typing import Any

import streamlit as st

from components.shell.internals import release
from components.widgets import notices, picker
from tokenloupe.core.limits import MAX_TOKENIZER_BYTES
from tokenloupe.core.wording import listing
from tokenloupe.loading.options import ROLES, LoadOptions
from tokenloupe.loading.uploads import load_upload

_PRESETS = {
    None: "None: go by the files",
    "skep": "SKEP (vocab.txt)",
    "skep-roberta": "SKEP-RoBERTa (BPE files)",
    "bigbird": "BigBird (SentencePiece model)",
}
_SWITCHES = {
    "do_lower_case": "Lower-case",
    "need_token_type_id": "Return token type IDs",
    "add_two_sep_token_inter": "Two separators in a pair",
    "add_prefix_space": "Add prefix space",
}
_ANSWERS = {None: "Default", True: "Yes", False: "No"}


def upload_view() -> None:
    if picker.is_restricted():
        step = "Pick one of the checkpoints in the sidebar, or run Tokenloupe on your own computer."
        notices.note("Uploads are switched off on this server.", step, key="no_uploads")
        return
    if outcome := st.session_state.pop("upload_outcome", None):
        notices.show([outcome], key="upload_outcome_notice")
    st.markdown(
        "Give a `tokenizer.json`, a saved folder's files or its zip, a `vocab.txt`, `vocab.json` with `merges.txt`, "
        "`encoder.json` with `vocab.bpe`, or a SentencePiece `.model` or `.spm`. Only you can see it, for this visit."
    )
    number = st.session_state.setdefault("upload_number", 0)
    files = st.file_uploader(
        "Tokenizer files",
        accept_multiple_files=True,
        max_upload_size=MAX_TOKENIZER_BYTES // 2**20,
        key=f"tokenizer_files_{number}",
    )
    options = _options()
    if not st.button("Load", type="primary", disabled=not files):
        return
    with st.spinner("Checking and loading the files…"):
        upload = load_upload({file.name: file.getvalue() for file in files}, LoadOptions(**options))
    name = picker.adopt(upload.tokenizer)
    detail = "It is now the checkpoint on every page."
    if options["do_lower_case"] is None and upload.wastes_capitals:
        detail += " Its entries have capitals, so it may be a cased model's: load it again with lower-casing off."
    if upload.ignored:
        detail += f" An upload may not name files, so these settings were not used: {listing(upload.ignored)}."
    st.session_state["upload_outcome"] = notices.Notice(f"Loaded {name}.", detail, "success")
    st.session_state["upload_number"] = number + 1
    for file in files:
        release(file)
    st.rerun()


def _options() -> dict[str, Any]:
    preset = st.selectbox("Preset", list(_PRESETS), format_func=_PRESETS.__getitem__, width=320, key="upload_preset")
    options: dict[str, Any] = {"preset": preset}
    with st.expander("Lower-casing, special tokens and more"):
        for column, (name, label) in zip(st.columns(len(_SWITCHES)), _SWITCHES.items(), strict=True):
            answer = column.selectbox(label, list(_ANSWERS), format_func=_ANSWERS.__getitem__, key=f"upload_{name}")
            options[name] = answer
        for column, role in zip(st.columns(len(ROLES)), ROLES, strict=True):
            options[role] = column.text_input(role, placeholder="Default", key=f"upload_{role}") or None
    return options
