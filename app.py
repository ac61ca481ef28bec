"""Tokenloupe. Start it with `streamlit run app.py`."""

from components import frame

frame.run()
