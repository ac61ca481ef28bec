"""Reusable Streamlit pieces. A browser component keeps its .js and .css beside its .py."""
