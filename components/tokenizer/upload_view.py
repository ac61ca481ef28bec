"""Upload a tokenizer's files and make it this visitor's checkpoint."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

import streamlit as st

from components.shell.state import workspace
from components.shell.state.own_tokenizers import OwnTokenizers
from components.shell.state.synced import synced
from components.shell.state.tokenizer import TokenizerState, UploadOutcome
from components.shell.state.uploads import UploadsState
from components.widgets import notices, own_tokenizers, picker
from components.widgets.uploader import UploadedFile, uploader
from tokenloupe.core.errors import Fix, TokenloupeError
from tokenloupe.core.limits import MAX_TOKENIZER_BYTES
from tokenloupe.core.wording import listing, quoted
from tokenloupe.findings.subjects import casing
from tokenloupe.loading.files import CONFIGS, Files, check_size, is_id_list, is_rank_file
from tokenloupe.loading.options import ROLES, LoadOptions
from tokenloupe.loading.parsing import is_text_file, kind_of
from tokenloupe.loading.screening import load_upload

_KEY = "tokenizer_files"
_BPE_PARTS = {"BPE vocabulary", "merges", "ID list"}
_PRESETS = {
    None: "None: go by the files",
    "skep": "SKEP (vocab.txt)",
    "skep-roberta": "SKEP-RoBERTa (its three files)",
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
    state = TokenizerState.current()
    with st.container():
        if state.outcome and state.outcome.name == workspace.current().checkpoint:
            _show_outcome(state.outcome)
    st.markdown(
        "Give a saved folder's files or its zip, a `tokenizer.json`, a `vocab.txt`, `vocab.json` with `merges.txt`, "
        "a SentencePiece model, a tiktoken rank file or a `tekken.json`. Only you can see it, for this visit."
    )
    uploader(
        "Tokenizer files",
        key=_KEY,
        on_upload=_take,
        megabytes=MAX_TOKENIZER_BYTES // 2**20,
        several=True,
        text_bytes=lambda file: file.content if is_text_file(file.name) else None,
    )
    _option_controls(state)
    with st.container(horizontal=True, vertical_alignment="center"):
        is_clicked = st.button("Load", type="primary", disabled=not state.files)
        if state.files:
            st.text(f"{listing(list(map(quoted, state.files)), 8)}, {_described(state.options)}")
            st.button("Clear", type="tertiary", on_click=_clear)
    if is_clicked:
        try:
            _load(state.files, state.options)
        except TokenloupeError:
            state.was_refused = True
            raise
        _clear()
        st.rerun()


def _take(uploads: Sequence[UploadedFile]) -> None:
    """Files may come one at a time, as the two halves of BPE often do. A zip stands alone."""
    state = TokenizerState.current()
    new = {upload.name: upload.getvalue() for upload in uploads}
    has_zip = any(name.lower().endswith(".zip") for name in [*state.files, *new])
    kept = {} if has_zip else _completed_by(new, state.files) if state.was_refused else state.files
    files = kept | new
    check_size("The upload", sum(map(len, files.values())))
    state.files, state.was_refused, state.outcome = files, False, None


def _completed_by(new: Files, refused: Files) -> Files:
    """The refused files that are worth another try: all beside a new configuration, or the other parts of BPE."""
    given = {_part(*file) for file in new.items()} - {None}
    if not given:
        return {name: content for name, content in refused.items() if kind_of(name, content) or name in CONFIGS}
    missing = _BPE_PARTS - given if given < _BPE_PARTS else set()
    partners = {name: content for name, content in refused.items() if _part(name, content) in missing}
    return partners and partners | {name: content for name, content in refused.items() if name in CONFIGS}


def _part(name: str, content: bytes) -> str | None:
    kind = kind_of(name, content)
    return "ID list" if kind == "word list" and is_id_list(content) else kind


def _clear() -> None:
    """The options were for these files, and must not reach the next."""
    state = TokenizerState.current()
    state.files, state.options, state.was_refused = {}, {}, False
    UploadsState.current().forget(_KEY)


def _load(files: dict[str, bytes], options: dict[str, Any], in_place_of: str | None = None) -> None:
    if in_place_of is None:
        OwnTokenizers.current().check_room()
    known = {option.name: options[option.name] for option in fields(LoadOptions) if option.name in options}
    with st.spinner("Checking and loading the files…"):
        upload = load_upload(files, LoadOptions(**known))
    if in_place_of is not None:
        own_tokenizers.remove(in_place_of)
    name, lower_case = picker.adopt(upload.tokenizer), None
    detail = f"It is now the checkpoint on every page, {_described(known)}."
    if upload.ignored:
        detail += f" An upload may not name files, so these settings were not used: {listing(upload.ignored)}."
    for file, guess in upload.guesses.items():
        detail += f" Check {quoted(file)}. {guess} If that is wrong, upload it unzipped and choose its encoding."
    if "do_lower_case" not in known and casing.cased_vocabulary_lowered(upload.tokenizer):
        detail += " Its entries have capitals, so it may be a cased model's: load it again with lower-casing off."
        lower_case = False
    elif "do_lower_case" not in known and casing.uncased_vocabulary_not_lowered(upload.tokenizer):
        detail += " Its entries have no capitals, so it may be an uncased model's: load it again with lower-casing on."
        lower_case = True
    kept = {} if lower_case is None else files
    TokenizerState.current().outcome = UploadOutcome(name, detail, known, kept, lower_case)


def _show_outcome(outcome: UploadOutcome) -> None:
    again = Fix(f"Load it with lower-casing {'on' if outcome.lower_case else 'off'}", {})
    notice = notices.Notice(f"Loaded {outcome.name}.", outcome.detail, "success", [again] if outcome.files else [])
    if notices.show([notice], key="upload_outcome"):
        _load(outcome.files, {**outcome.options, "do_lower_case": outcome.lower_case}, in_place_of=outcome.name)
        st.rerun()


def _described(options: dict[str, Any]) -> str:
    chosen = [f"{name}={quoted(value) if isinstance(value, str) else value}" for name, value in options.items()]
    return f"with {listing(chosen, 12)}" if chosen else "with no options"


def _option_controls(state: TokenizerState) -> None:
    def bound(name: str, value: object) -> dict[str, Any]:
        def store(chosen: str | bool | None) -> None:
            options = TokenizerState.current().options
            options.pop(name, None)
            if chosen not in (None, ""):
                options[name] = chosen

        return synced(name, value, store, "upload")

    def choice(place: Any, label: str, name: str, answers: dict[Any, str], **layout: Any) -> None:
        value = state.options.get(name) if state.options.get(name) in answers else None
        place.selectbox(
            label, list(answers), format_func=answers.get, placeholder=answers[None], **layout, **bound(name, value)
        )

    if "pattern" in state.options or any(is_rank_file(*file) for file in state.files.items()):
        st.text_input(
            "Split pattern",
            placeholder="Not needed for Llama 3, Llama 4 or Qwen",
            help="A rank file does not say how text is split. Paste the pat_str from its model's code.",
            **bound("pattern", str(state.options.get("pattern", ""))),
        )
    with st.expander("Preset, lower-casing, special tokens and more"):
        choice(st, "Preset", "preset", _PRESETS, width=320)
        for column, (name, label) in zip(st.columns(len(_SWITCHES)), _SWITCHES.items(), strict=True):
            choice(column, label, name, _ANSWERS)
        for column, role in zip(st.columns(len(ROLES)), ROLES, strict=True):
            column.text_input(role, placeholder="Default", **bound(role, str(state.options.get(role, ""))))
