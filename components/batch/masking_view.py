"""Masked-LM examples, with their controls."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, get_args

import streamlit as st

from components.batch.tensor_view import window
from components.shell.state.batch import GridChoices, MaskingForm
from components.shell.state.synced import synced
from components.widgets import paragraph
from components.widgets.chips import chip_grids
from components.widgets.downloads import download_button
from components.widgets.panel import panel
from tokenloupe.batching.grids import collated_grids, masking_grids
from tokenloupe.batching.masking import MAX_SEED, MaskedExample, masked_examples, telling_seed, whole_rows
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.limits import MAX_LENGTH
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import count


def masking_view(
    tokenizer: Callable[[], LoadedTokenizer], texts: Callable[[], Sequence[str]], choices: GridChoices, *, key: str
) -> None:
    """The examples follow the keyboard, so they ask for the tokenizer and the texts each time."""
    is_bigbird = choices.masking_form == "BigBird"

    def examples() -> Sequence[MaskedExample]:
        masking = choices.masking if is_bigbird else whole_rows(tokenizer(), texts(), choices.masking)
        return masked_examples(tokenizer(), texts(), masking)

    def draw() -> None:
        made, masking = examples(), choices.masking
        paragraph.markdown(_summary(made), key=f"{key}_summary")
        rows, positions = (
            window(len(made), "row", choices, key),
            window(len(made[0].span_ids), "position", choices, key),
        )
        if is_bigbird:
            guesses = window(masking.max_pred_len, "prediction", choices, key)
            grids = masking_grids(tokenizer(), made, rows, positions, guesses)
        else:
            grids = collated_grids(tokenizer(), made, rows, positions)
        chip_grids(grids, key=key, figure="masked-lm")

    def as_json_lines() -> str:
        return "".join(json.dumps(one.to_dict() if is_bigbird else one.collated) + "\n" for one in examples())

    if not choices.has_seed:
        with suppress(TokenloupeError):  # The panel says what is wrong.
            seed = choices.masking.seed or telling_seed(tokenizer(), texts(), choices.masking)
            choices.masking, choices.has_seed = replace(choices.masking, seed=seed), True
    _controls(choices, key)
    panel(draw, key=f"{key}_panel")
    download_button("Download JSON Lines", as_json_lines, "masked_lm.jsonl", "application/jsonl", key=f"{key}_download")


def _controls(choices: GridChoices, key: str) -> None:
    def bound(name: str) -> dict[str, Any]:
        def store(value: Any) -> None:
            choices.masking = replace(choices.masking, **{name: value})

        return synced(f"{key}_{name}", getattr(choices.masking, name), store)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        form = synced(f"{key}_form", choices.masking_form, partial(setattr, choices, "masking_form"))
        st.segmented_control("Form", get_args(MaskingForm), required=True, **form)
        share = "mlm_probability"
        if choices.masking_form == "BigBird":
            share = "masked_lm_prob"
            length_help = "The length of `span_ids`, special tokens included. A longer text gives a random span."
            st.number_input("max_seq_len", 1, MAX_LENGTH, width=135, help=length_help, **bound("max_seq_len"))
            most_help = "The most tokens to predict in a row."
            st.number_input("max_pred_len", 1, MAX_LENGTH, width=135, help=most_help, **bound("max_pred_len"))
        share_help = "The share of words, or of tokens, to choose."
        st.number_input(share, 0.0, 1.0, step=0.05, width=140, help=share_help, **bound("masked_lm_prob"))
        st.number_input("Seed", 0, MAX_SEED, width=135, **bound("seed"))
        st.toggle("Whole words", help="Choose all the pieces of a word together.", **bound("whole_words"))


def _summary(examples: Sequence[MaskedExample]) -> str:
    actions = [action for example in examples for action in example.actions]
    sentences = [
        f"**{count(len(actions), 'token')} chosen:** {actions.count('masked'):,} masked, {actions.count('random'):,} "
        f"swapped for a random token and {actions.count('kept'):,} kept. The odds are 80%, 10% and 10%."
    ]
    if examples[0].actions and "masked" not in examples[0].actions:
        sentences.append("By those odds, row 1 got no mask token this time. Try another seed.")
    if limited := [example.wanted for example in examples if example.wanted > len(example.masked_lm_ids)]:
        rows = count(len(limited), "row")
        sentences.append(
            f"**`max_pred_len` limited the choice** in {rows}: raise it to {max(limited):,} to avoid that."
        )
    if left_out := sum(sum(example.left_out) for example in examples):
        sentences.append(f"The spans leave out {count(left_out, 'token')}: raise `max_seq_len` to keep all.")
    return " ".join(sentences)
