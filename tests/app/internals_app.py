"""A small page on the app's own server, for test_internals.py. It uses what internals.py takes from Streamlit."""

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from components.shell import internals
from components.shell.hosting import server, setup
from components.widgets.uploader import uploader


def fail():
    raise ValueError(st.query_params["text"])


def main():
    run = get_script_run_ctx()
    st.markdown(f"Files held: {len(run.uploaded_file_mgr.get_files(run.session_id, ['one']))}")
    st.text(f"Mounted: {internals.is_mounted('switch')}")
    st.checkbox("Switch", key="switch")
    st.button("Fail", on_click=fail)
    uploader("File", key="file", on_upload=lambda files: st.text(files[0].content.decode()), megabytes=200)


setup.configure()
app = st.App(
    main,
    routes=server.routes(),
    middleware=server.middleware(),
    lifespan=server.lifespan,
    on_script_error=server.on_script_error,
)
