"""Tokenloupe. Start it with `streamlit run app.py`."""

import streamlit as st

from components.shell import frame
from components.shell.hosting import server, setup
from components.widgets import notices, standing_notices


def main() -> None:
    with frame.around_page() as page, notices.catching("page_error"):
        standing_notices.show()
        page.run()


setup.configure()
app = st.App(
    main,
    routes=server.routes(),
    middleware=server.middleware(),
    lifespan=server.lifespan,
    on_script_error=server.on_script_error,
)

if __name__ == "__main__":  # As under Streamlit's AppTest.
    main()
