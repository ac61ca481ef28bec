"""Controls for the workspace's settings. Draw them inside `with st.sidebar:`."""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from components.shell.state import workspace
from components.shell.state.synced import synced
from components.widgets.max_length import max_length
from components.widgets.panel import panel
from tokenloupe.core.errors import Fix
from tokenloupe.core.limits import MAX_LENGTH
from tokenloupe.core.settings import STRATEGIES
from tokenloupe.core.tokenizer import LoadedTokenizer

_TRUNCATION_NAMES: dict[object, str] = {True: "longest_first", False: "do_not_truncate"}
_PADDING_LABELS: dict[object, str] = {True: "Longest", "longest": "Longest", "max_length": "Max length"}
_CUTTING = ("max_length", "truncation", "truncation_side", "return_overflowing_tokens", "stride")
_DEFAULT_MULTIPLE = 8
_USUAL_LENGTH = 64


def truncation_controls(tokenizer: LoadedTokenizer) -> None:
    state = workspace.current()

    def draw() -> None:
        max_length(state.settings.max_length, needed=_USUAL_LENGTH, key="max_length", on_change=state.set_max_length)

    panel(draw, key="max_length_panel")
    strategy_control()
    keep_controls(tokenizer)


def strategy_control() -> None:
    state = workspace.current()
    settings = state.settings
    default = "Not set (default)" if settings.max_length and state.needs_truncation else "Cut the longer text (default)"
    st.selectbox(
        "Truncation",
        [default, *STRATEGIES, "do_not_truncate"],
        help="`longest_first` cuts the longer text of a pair; `only_first` and `only_second` cut just that one. "
        "By default, transformers cuts the longer at the max length, except with padding or in a chat.",
        **_setting(
            "truncation",
            _TRUNCATION_NAMES.get(settings.truncation, settings.truncation or default),
            lambda choice: {"truncation": None if choice == default else choice},
        ),
    )


def keep_controls(tokenizer: LoadedTokenizer) -> None:
    """They appear once there is a max length, or another setting that is about cutting."""
    settings = workspace.current().settings
    if not any(getattr(settings, name) for name in _CUTTING):
        return
    side = settings.truncation_side or tokenizer.truncation_side

    def keep(choice: str) -> dict[str, object]:
        chosen = "left" if choice == "Tail" else "right"
        changes = {"truncation_side": None if chosen == tokenizer.truncation_side else chosen}
        if choice == "Windows":
            return changes | {"return_overflowing_tokens": True, "truncation": settings.truncation or True}
        return changes | {"return_overflowing_tokens": False, "stride": 0}

    kept = "Windows" if settings.return_overflowing_tokens else "Tail" if side == "left" else "Head"
    _choice("Keep", ["Head", "Tail", "Windows"], _setting("keep", kept, keep))
    if settings.return_overflowing_tokens or settings.stride:
        st.number_input(
            "Stride",
            min_value=0,
            max_value=MAX_LENGTH,
            help="How many tokens each window repeats from the one before.",
            **_setting("stride", settings.stride),
        )
    if settings.return_overflowing_tokens and side == "left":
        st.caption("The windows start from the tail.")


def padding_controls(tokenizer: LoadedTokenizer) -> None:
    """With one row, padding to the longest does nothing but round up, so there it is called "Round up"."""
    state = workspace.current()
    settings = state.settings
    has_rows = settings.return_overflowing_tokens or state.typed.boxes.keys() & state.typed.list_boxes
    rounds_only = settings.pad_to_multiple_of or not has_rows
    longest = "Round up" if rounds_only else "Longest"

    def pad(choice: str) -> dict[str, object]:
        multiple = _DEFAULT_MULTIPLE if choice == "Round up" else None
        padding = {"None": False, "Max length": "max_length"}.get(choice, True)
        changes: dict[str, object] = {"padding": padding, "pad_to_multiple_of": multiple}
        if padding and settings.max_length and settings.truncation is None:
            changes["truncation"] = True  # Or turning padding on would turn the max length's truncation off.
        return changes

    chosen = _PADDING_LABELS.get(settings.padding, "None").replace("Longest", longest)
    _choice("Padding", ["None", "Max length", longest], _setting("padding", chosen, pad))
    if chosen == "None":
        return
    multiple, side = st.columns([1, 1], gap="small")
    multiple.number_input(
        "Multiple of",
        min_value=1,
        max_value=MAX_LENGTH,
        value=None,
        placeholder="1",
        help="Pad until the length divides by this number. GPUs are often quicker with a multiple of 8.",
        **_setting("pad_to_multiple_of", settings.pad_to_multiple_of),
    )
    with side:
        current = (settings.padding_side or tokenizer.padding_side).title()
        _choice("Side", ["Left", "Right"], _setting("side", current, lambda choice: {"padding_side": choice.lower()}))


def token_controls(tokenizer: LoadedTokenizer) -> None:
    """The settings that belong under "More settings"."""
    state = workspace.current()
    settings = state.settings
    st.toggle("Add special tokens", **_setting("add_special_tokens", settings.add_special_tokens))
    st.toggle(
        "Split special tokens",
        help="Read a typed `[SEP]` or `<s>` as ordinary characters.",
        **_optional_switch("split_special_tokens", settings.split_special_tokens, tokenizer.splits_special_tokens),
    )
    returned = tokenizer.returns_type_ids
    st.toggle(
        "Return token type IDs", **_optional_switch("return_token_type_ids", settings.return_token_type_ids, returned)
    )
    if tokenizer.takes_prefix_space:
        adds_space = any(step.get("add_prefix_space") for step in tokenizer.stage_config("pre_tokenizer"))
        st.toggle(
            "Add prefix space",
            help="Treat the first word, and each pre-split word, as if a space came before it.",
            **_setting("add_prefix_space", adds_space),
        )
    st.text_input(
        "Pad token",
        placeholder=tokenizer.special_token("pad") or "None",
        max_chars=200,
        **_setting("pad_token", settings.pad_token or "", lambda token: {"pad_token": token or None}),
    )


def _choice(label: str, options: list[str], binding: Mapping[str, Any]) -> None:
    st.segmented_control(label, options, required=True, width="stretch", size="small", **binding)


def _optional_switch(name: str, value: bool | None, default: bool) -> dict[str, Any]:
    return _setting(name, default if value is None else value, lambda on: {name: None if on == default else on})


def _setting(name: str, value: object, changes: Callable[[Any], Mapping[str, object]] | None = None) -> dict[str, Any]:
    def store(new: object) -> None:
        workspace.current().apply(Fix(name, changes(new) if changes else {name: new}))

    return synced(name, value, store)
