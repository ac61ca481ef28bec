"""The padding controls of a batch."""

from collections.abc import Callable

import streamlit as st

from components.shell.synced import synced
from tokenloupe.core.errors import Fix
from tokenloupe.core.limits import MAX_LENGTH
from tokenloupe.core.settings import Settings
from tokenloupe.core.tokenizer import LoadedTokenizer

_USUAL_MULTIPLE = 8
_USUAL_LENGTH = 16


def padding_controls(
    tokenizer: LoadedTokenizer, settings: Settings, apply: Callable[[Fix], None], *, key: str, asks_length: bool = True
) -> None:
    """Switch `asks_length` off where the sidebar already has the max length."""

    def change(**changes: object) -> None:
        apply(Fix("Padding", changes))

    def choose(mode: str) -> None:
        padding = {"None": False, "Max length": "max_length"}.get(mode, "longest")
        change(padding=padding, pad_to_multiple_of=_USUAL_MULTIPLE if mode == "Multiple" else None)
        if mode == "Max length" and settings.max_length is None:
            change(max_length=_USUAL_LENGTH)

    mode = _mode(settings)
    with st.container(horizontal=True):
        modes = ["None", "Longest", "Max length", "Multiple"]
        st.segmented_control("Padding", modes, required=True, **synced(f"{key}_mode", mode, choose))
        if mode == "None":
            return
        if mode == "Max length" and asks_length:
            length = synced(f"{key}_length", settings.max_length, lambda value: change(max_length=value))
            st.number_input("Max length", 1, MAX_LENGTH, value=None, placeholder="Not set", width=140, **length)
        if settings.pad_to_multiple_of:
            multiple = synced(f"{key}_multiple", settings.pad_to_multiple_of, lambda n: change(pad_to_multiple_of=n))
            st.number_input("Multiple of", 1, MAX_LENGTH, width=140, **multiple)
        side = (settings.padding_side or tokenizer.padding_side).title()
        binding = synced(f"{key}_side", side, lambda choice: change(padding_side=choice.lower()))
        st.segmented_control("Side", ["Left", "Right"], required=True, **binding)


def _mode(settings: Settings) -> str:
    if settings.padding in (False, "do_not_pad"):
        return "None"
    if settings.padding == "max_length":
        return "Max length"
    return "Multiple" if settings.pad_to_multiple_of else "Longest"
