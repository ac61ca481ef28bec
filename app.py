"""Tokenloupe. Start it with `streamlit run app.py`."""

from components.shell import frame

frame.run()
