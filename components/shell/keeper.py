"""Keeps a copy of the workspace in the browser's memory, to hand back after a server restart.

It also hands over a share link that is too long for a query string, and so stands after the #.
"""

import streamlit as st

from components.shell import links, workspace
from components.shell.browser import declare, ignore, session_token

_mount = declare(__file__)


def restore() -> None:
    match st.session_state.get("keeper", {}).get("handed"):
        case {"session": session, "parameters": dict(parameters)} if session == session_token():
            if not st.session_state.get("keeper_restored"):
                st.session_state["keeper_restored"] = True
                links.follow({str(name): str(value) for name, value in parameters.items()})


def keep() -> None:
    data = {"session": session_token(), "parameters": links.to_parameters(workspace.current())}
    _mount(key="keeper", data=data, on_handed_change=ignore, on_reconnected_change=ignore)
