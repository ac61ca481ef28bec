"""Masked-LM examples, with their controls."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import streamlit as st

from components.batch.tensor_view import window
from components.shell.state.batch import GridChoices
from components.shell.synced import synced
from components.widgets.chips import chip_grids
from components.widgets.downloads import download_button
from components.widgets.figure_menu import figure_menu
from tokenloupe.batching.grids import masking_grids
from tokenloupe.batching.masking import MAX_SEED, MaskedExample, masked_examples
from tokenloupe.core.limits import MAX_LENGTH
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import count
from tokenloupe.rendering.svg import grids_svg


def masking_view(tokenizer: LoadedTokenizer, texts: Sequence[str], choices: GridChoices, *, key: str) -> None:
    _controls(choices, key)
    masking = choices.masking
    examples = masked_examples(tokenizer, texts, masking)
    st.markdown(_summary(examples))
    axes = {"row": len(examples), "position": masking.max_seq_len, "prediction": masking.max_pred_len}
    grids = masking_grids(tokenizer, examples, *(window(length, axis, choices, key) for axis, length in axes.items()))
    chip_grids(grids, key=key)
    with st.container(horizontal=True, vertical_alignment="center"):
        download_button(
            "Download JSON Lines",
            lambda: "".join(json.dumps(example.to_dict()) + "\n" for example in examples),
            "masked_lm.jsonl",
            "application/jsonl",
            key=f"{key}_download",
        )
        figure_menu(lambda: grids_svg(grids), key=f"{key}_figure", name="masked-lm")


def _controls(choices: GridChoices, key: str) -> None:
    def bound(name: str) -> dict[str, Any]:
        def store(value: Any) -> None:
            choices.masking = replace(choices.masking, **{name: value})

        return synced(f"{key}_{name}", getattr(choices.masking, name), store)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        length_help = "The length of `span_ids`, special tokens included. A longer text gives a random span."
        st.number_input("max_seq_len", 1, MAX_LENGTH, width=135, help=length_help, **bound("max_seq_len"))
        most_help = "The most tokens to predict in a row."
        st.number_input("max_pred_len", 1, MAX_LENGTH, width=135, help=most_help, **bound("max_pred_len"))
        share_help = "The share of words, or of tokens, to choose."
        st.number_input("masked_lm_prob", 0.0, 1.0, step=0.05, width=140, help=share_help, **bound("masked_lm_prob"))
        st.number_input("Seed", 0, MAX_SEED, width=135, **bound("seed"))
        st.toggle("Whole words", help="Choose all the pieces of a word together.", **bound("whole_words"))


def _summary(examples: Sequence[MaskedExample]) -> str:
    actions = [action for example in examples for action in example.actions]
    sentences = [
        f"**{count(len(actions), 'token')} chosen:** {actions.count('masked'):,} masked, {actions.count('random'):,} "
        f"swapped for a random token and {actions.count('kept'):,} kept. The odds are 80%, 10% and 10%."
    ]
    if limited := [example.wanted for example in examples if example.wanted > len(example.masked_lm_ids)]:
        rows = count(len(limited), "row")
        sentences.append(
            f"**`max_pred_len` limited the choice** in {rows}: raise it to {max(limited):,} to avoid that."
        )
    if left_out := sum(sum(example.left_out) for example in examples):
        sentences.append(f"The spans leave out {count(left_out, 'token')}: raise `max_seq_len` to keep all.")
    return " ".join(sentences)
