"""The server around the pages. app.py starts Streamlit with these.

setup.py        Sets Streamlit's options for the place where the server runs.
server.py       Adds our routes and middleware, and loads the first checkpoints.
admission.py    Refuses requests that use an unknown host name, or that come from another site.
opening.py      Makes the browser fetch a page's scripts early and together.
compression.py  Sends those scripts compressed.
"""
