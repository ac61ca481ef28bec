"""The baseline of clicks.py: the few lines of Streamlit that anyone would write to see a text's tokens."""

import streamlit as st
from transformers import AutoTokenizer

load = st.cache_resource(AutoTokenizer.from_pretrained)
name = st.sidebar.selectbox("Checkpoint", ["google-bert/bert-base-uncased", "openai-community/gpt2"])
padding = st.sidebar.segmented_control("Padding", ["None", "Round up"], default="None")
text = st.text_area("Text", "Tokenization is not magic.")
tokenizer = load(name)
ids = tokenizer(text, padding=padding == "Round up", pad_to_multiple_of=64 if padding == "Round up" else None).input_ids
st.text(" ".join(tokenizer.convert_ids_to_tokens(ids)))
