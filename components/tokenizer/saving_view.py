"""Download the tokenizer as a folder that transformers loads."""

import streamlit as st

from tokenloupe.core.python_code import literal
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.loading.saving import save_zip, saved_name


def saving_view(tokenizer: LoadedTokenizer) -> None:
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
