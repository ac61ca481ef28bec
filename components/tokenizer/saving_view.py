"""Download the tokenizer as a folder that transformers loads."""

import streamlit as st

from tokenloupe.encoding.snippet import literal
from tokenloupe.loading.saving import save_zip, saved_name
from tokenloupe.tokenizer import Tokenizer


def saving_view(tokenizer: Tokenizer) -> None:
    folder = saved_name(tokenizer)
    st.markdown("The zip holds this tokenizer with its options and added tokens. Unpacked, it gives the same IDs.")
    st.download_button(
        "Save as a zip",
        lambda: save_zip(tokenizer),
        f"{folder}.zip",
        "application/zip",
        type="primary",
        on_click="ignore",
    )
    code = f"from transformers import AutoTokenizer\n\ntokenizer = AutoTokenizer.from_pretrained({literal(folder)})"
    st.code(code, wrap_lines=True)
