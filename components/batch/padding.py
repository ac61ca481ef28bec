"""The padding controls of a batch."""

from collections.abc import Callable

import streamlit as st

from components.shell.state.synced import synced
from tokenloupe.core.errors import Fix
from tokenloupe.core.limits import MAX_LENGTH
from tokenloupe.core.settings import Settings
from tokenloupe.core.tokenizer import LoadedTokenizer

_USUAL_LENGTH = 16
_PADDINGS = {"None": False, "Longest": "longest", "Max length": "max_length"}


def padding_controls(
    tokenizer: LoadedTokenizer, settings: Settings, apply: Callable[[Fix], None], *, key: str, asks_length: bool = True
) -> None:
    """Switch `asks_length` off where the sidebar already has the max length."""

    def change(**changes: object) -> None:
        apply(Fix("Padding", changes))

    def choose(mode: str) -> None:
        change(padding=_PADDINGS[mode], pad_to_multiple_of=None)
        if mode == "Max length" and settings.max_length is None:
            change(max_length=_USUAL_LENGTH)

    modes: dict[object, str] = {False: "None", "do_not_pad": "None", "max_length": "Max length"}
    mode = modes.get(settings.padding, "Longest")
    with st.container(horizontal=True, gap="xsmall"):
        st.segmented_control(
            "Padding", list(_PADDINGS), required=True, size="small", **synced(f"{key}_mode", mode, choose)
        )
        if mode == "None":
            return
        if mode == "Max length" and asks_length:
            length = synced(f"{key}_length", settings.max_length, lambda value: change(max_length=value))
            st.number_input("Max length", 1, MAX_LENGTH, value=None, placeholder="Not set", width=100, **length)
        multiple = synced(f"{key}_multiple", settings.pad_to_multiple_of, lambda n: change(pad_to_multiple_of=n))
        st.number_input("Multiple of", 1, MAX_LENGTH, value=None, placeholder="1", width=95, **multiple)
        side = (settings.padding_side or tokenizer.padding_side).title()
        binding = synced(f"{key}_side", side, lambda choice: change(padding_side=choice.lower()))
        st.segmented_control("Side", ["Left", "Right"], required=True, size="small", **binding)
