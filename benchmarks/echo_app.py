"""The baseline: the same live box, and nothing but an echo of how the text begins."""

import sys
from pathlib import Path

import streamlit as st

sys.path.insert(0, str(Path(__file__).parent.parent))

from components.widgets.live_text import live_text

text = live_text("Text", key="text")
st.text(f"{len(text)} characters: {text[:80]}")
