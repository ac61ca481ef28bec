"""A prompt and its completion, as texts or as lists of messages, and perhaps a rejected completion."""

import json

import streamlit as st

from components.explore.input_boxes import box, box_switch
from components.explore.variables_box import variables_box, variables_switch
from components.shell.state import workspace
from components.shell.state.history import undoable
from components.shell.state.synced import synced
from components.shell.state.typed_input import TypedInput
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.encoding.completion import holds_messages

_BOXES = {
    "prompt": ("Prompt", "What the model is given: a text, or a list of messages", "user"),
    "completion": ("Completion", "What it should learn to write", "assistant"),
    "rejected": ("Rejected", "A worse completion, for preference training", "assistant"),
}
"""Each box's label, its placeholder, and who speaks in it."""


def completion_boxes(tokenizer: LoadedTokenizer | None) -> None:
    typed = TypedInput.current()
    keys = list(filter(typed.is_open, _BOXES))
    for column, key in zip(st.columns(len(keys)), keys, strict=True):
        with column:
            box(_BOXES[key][0], key, placeholder=_BOXES[key][1])
    has_variables = typed.is_open("completion_variables")
    if not workspace.current().present:
        with st.container(horizontal=True, vertical_alignment="center", key="input_options"):
            box_switch("Rejected", "rejected", help="A second, worse completion, as DPO and reward training take.")
            st.button("Write as messages", icon=":material/data_object:", type="tertiary", on_click=_write_as_messages)
            if has_variables:
                variables_switch("completion_variables", tokenizer)
            st.checkbox(
                "Label as TRL does",
                help="TRL's SFTTrainer and DPOTrainer add the EOS, and train a token that spans the end of the prompt.",
                **synced("trainer", typed.choices()["trainer"] == "trl", _choose_trl),
            )
    if has_variables:
        variables_box("completion_variables", tokenizer)


def _choose_trl(is_on: bool) -> None:
    TypedInput.current().choose("trainer", "trl" if is_on else None)


@undoable("Write as messages")
def _write_as_messages() -> None:
    typed = TypedInput.current()
    for key in filter(typed.is_open, _BOXES):
        if (text := typed.read_box(key)) and not holds_messages(text):
            # A template writes the space before a reply itself.
            message = {"role": _BOXES[key][2], "content": text.strip()}
            typed.write_box(key, json.dumps([message], ensure_ascii=False))
