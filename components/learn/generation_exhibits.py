"""Exhibits of what a chat model reads, and of what it is trained on."""

import streamlit as st

from components.learn.exhibit_inputs import ExhibitInputs
from components.learn.text_exhibits import setting_controls
from components.widgets import notices
from components.widgets.token_view import token_view
from tokenloupe.core.inputs import ChatInput, CompletionInput
from tokenloupe.core.rows import IGNORED_LABEL
from tokenloupe.encoding import encode_input
from tokenloupe.learning.figures import one_exchange


def chat(inputs: ExhibitInputs) -> None:
    _boxes(inputs, "The user's message", "The assistant's reply")
    if inputs.completion is None:
        st.toggle("Add the generation prompt", **inputs.bind_choice("generation_prompt"))
    result = encode_input(inputs.tokenizer(), chat_input(inputs), inputs.settings)
    token_view(result, key=f"{inputs.key}_view", view=inputs.exhibit.view)


def chat_input(inputs: ExhibitInputs) -> ChatInput:
    given = one_exchange(inputs.text, inputs.completion)
    return given if inputs.choices.generation_prompt else ChatInput(given.messages)


def completion(inputs: ExhibitInputs) -> None:
    _boxes(inputs, "Prompt", "Completion")
    setting_controls(inputs)
    tokenizer = inputs.tokenizer()
    result = encode_input(tokenizer, CompletionInput(inputs.text, inputs.completion or ""), inputs.settings)
    token_view(result, key=f"{inputs.key}_view", view="lanes")
    trained = [label for label in result.rows[-1].labels or () if label != IGNORED_LABEL]
    if trained and trained[-1] in tokenizer.end_ids:
        notice = notices.Notice("The model learns to stop.", "Its last label is an EOS token.", "success")
    else:
        notice = notices.Notice("The model never learns to stop.", "The labels do not end in an EOS token.")
    notices.show([notice], key=f"{inputs.key}_stops")


def _boxes(inputs: ExhibitInputs, first: str, second: str) -> None:
    columns = st.columns(1 if inputs.exhibit.completion is None else 2)
    with columns[0]:
        inputs.text_box(first)
    if inputs.exhibit.completion is not None:
        with columns[1]:
            inputs.box(second, "completion", inputs.exhibit.completion)
