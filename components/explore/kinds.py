"""What Explore shows for each kind of input. The engine declares its fields, and examples.py has its examples."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import get_args

import streamlit as st

from components.explore import chat_boxes, completion_boxes, input_boxes
from components.shell.state import workspace
from components.shell.state.explore import Tab
from components.shell.state.synced import synced
from components.shell.state.typed_input import TypedInput
from tokenloupe.core.inputs import INPUTS, Kind
from tokenloupe.core.tokenizer import LoadedTokenizer


@dataclass(frozen=True)
class KindView:
    boxes: Callable[[LoadedTokenizer | None], None]
    start: Callable[[LoadedTokenizer | None], None] | None = None
    """Fills an empty box when the visitor switches to the kind, so that it opens on something to look at."""
    invitation: str = ""
    """Shown in place of a result while the first box is blank, if a blank input has no result."""
    rare_boxes: Mapping[str, str] = field(default_factory=dict)
    """Optional boxes that few visitors need, by the item of the More menu that opens each."""
    tabs: tuple[Tab, ...] = get_args(Tab)
    settings_box: str | None = None
    """The one box that the settings apply to, if they do not apply to the whole input."""
    asks_which_text_to_cut: bool = False
    more_settings: Callable[[], None] | None = None
    may_use_a_template: bool = False
    """A template runs in a worker process, which a drawing then has to wait for."""


KINDS: dict[Kind, KindView] = {
    "text": KindView(input_boxes.text_boxes, rare_boxes={"Add a target text": "text_target"}),
    "pair": KindView(input_boxes.pair_boxes, input_boxes.start_second_text, asks_which_text_to_cut=True),
    "words": KindView(input_boxes.word_boxes),
    "chat": KindView(chat_boxes.chat_boxes, more_settings=chat_boxes.sanitize_control, may_use_a_template=True),
    "completion": KindView(
        completion_boxes.completion_boxes,
        rare_boxes={"Add template variables": "completion_variables"},
        may_use_a_template=True,
    ),
    "ids": KindView(
        input_boxes.id_boxes,
        input_boxes.start_ids_from_the_text,
        invitation="Paste IDs, a printed batch, a log line or token strings.",
        tabs=("Table", "Decode", "Code"),
        settings_box="ids_text",
    ),
}


def current() -> KindView:
    return KINDS[TypedInput.current().kind]


def kind_switch(tokenizer: LoadedTokenizer | None) -> None:
    def switch(kind: Kind) -> None:
        workspace.current().switch_kind(kind)
        if start := KINDS[kind].start:
            start(tokenizer)

    st.segmented_control(
        "Input",
        list(KINDS),
        format_func=lambda kind: INPUTS[kind].title,
        required=True,
        label_visibility="collapsed",
        **synced("kind", TypedInput.current().kind, switch),
    )
