"""Masked-LM examples, with their controls."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import streamlit as st

from components.batch.heat_map import Cell, Layout, heat_map, window
from components.batch.tensor_view import MOST_POSITIONS, MOST_ROWS, label, token_kind
from components.shell.synced import synced
from tokenloupe.batching.masking import ARRAYS, MaskedExample, Masking, masked_examples
from tokenloupe.core.limits import MAX_LENGTH
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import count

_SIGNS = {"masked": "▼", "random": "◆", "kept": "●"}
_MEANINGS = {action: f"{sign} {action}" for action, sign in _SIGNS.items()}
_ACTIONS = tuple(zip(_MEANINGS.values(), ("orange", "pink", "green"), strict=True))
_SPAN = Layout((*_ACTIONS, ("text", "blue"), ("special", "dark"), ("unknown", "blank"), ("padding", "blank")))
_ANSWERS = Layout((*_ACTIONS, ("padding", "blank")), columns_title="", cell_width=36, has_legend=False)
_ABOUT = {
    "span_ids": "what the model receives",
    "masked_lm_positions": "where it must guess",
    "masked_lm_ids": "the right answers",
    "masked_lm_weights": "1 for a real guess, 0 for padding",
}
_LARGEST_SEED = 2**32 - 1


def masking_view(tokenizer: LoadedTokenizer, texts: Sequence[str], *, key: str) -> None:
    masking = _controls(key)
    examples = masked_examples(tokenizer, texts, masking)
    st.markdown(_summary(examples))
    rows = window(len(examples), MOST_ROWS, "row", key=key, first=1)
    positions = window(masking.max_seq_len, MOST_POSITIONS, "position", key=key)
    guesses = window(masking.max_pred_len, MOST_POSITIONS, "prediction", key=key)

    def draw(name: str, places: range) -> None:
        shape = (len(examples), len(getattr(examples[0], name)))
        cells = [_cell(tokenizer, examples[row], name, row, place) for row in rows for place in places]
        st.markdown(f"**{name}** · shape {shape}  \n{_ABOUT[name]}")
        layout = {"span_ids": _SPAN, "masked_lm_ids": _ANSWERS._replace(cell_width=56)}.get(name, _ANSWERS)
        heat_map(cells, layout, key=f"{key}_{name}", description=f"{name}, shape {shape}")

    draw(ARRAYS[0], positions)
    with st.container(horizontal=True):
        for name in ARRAYS[1:]:
            with st.container(width="content"):
                draw(name, guesses)
    st.download_button(
        "Download JSON Lines",
        lambda: "".join(json.dumps(example.to_dict()) + "\n" for example in examples),
        "masked_lm.jsonl",
        on_click="ignore",
        key=f"{key}_download",
    )


def _controls(key: str) -> Masking:
    masking: Masking = st.session_state.setdefault(key, Masking())

    def bound(name: str) -> dict[str, Any]:
        def store(value: Any) -> None:
            st.session_state[key] = replace(st.session_state[key], **{name: value})

        return synced(f"{key}_{name}", getattr(masking, name), store)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        length_help = "The length of `span_ids`, special tokens included. A longer text gives a random span."
        st.number_input("max_seq_len", 1, MAX_LENGTH, width=135, help=length_help, **bound("max_seq_len"))
        most_help = "The most tokens to predict in a row."
        st.number_input("max_pred_len", 1, MAX_LENGTH, width=135, help=most_help, **bound("max_pred_len"))
        share_help = "The share of words, or of tokens, to choose."
        st.number_input("masked_lm_prob", 0.0, 1.0, step=0.05, width=140, help=share_help, **bound("masked_lm_prob"))
        st.number_input("Seed", 0, _LARGEST_SEED, width=135, **bound("seed"))
        st.toggle("Whole words", help="Choose all the pieces of a word together.", **bound("whole_words"))
    return masking


def _summary(examples: Sequence[MaskedExample]) -> str:
    actions = [action for example in examples for action in example.actions]
    left_out = sum(sum(example.left_out) for example in examples)
    return (
        f"**{count(len(actions), 'token')} chosen:** {actions.count('masked'):,} masked, {actions.count('random'):,} "
        f"swapped for a random token and {actions.count('kept'):,} kept. The odds are 80%, 10% and 10%."
        + (f" The spans leave out {count(left_out, 'token')}: raise `max_seq_len` to keep all." if left_out else "")
    )


def _cell(tokenizer: LoadedTokenizer, example: MaskedExample, name: str, row: int, place: int) -> Cell:
    value = getattr(example, name)[place]
    if name == "span_ids":
        action = example.action_at.get(place)
        plain = token_kind(tokenizer, value) if place < example.length else "padding"
        note = label(tokenizer, value)
    else:
        action, plain = example.actions[place] if place < len(example.actions) else None, "padding"
        note = label(tokenizer, value) if action and name == "masked_lm_ids" else ""
    sign = _SIGNS[action] if action and name == "span_ids" else ""
    return Cell(str(row + 1), str(place), f"{sign}{value}", _MEANINGS[action] if action else plain, note)
