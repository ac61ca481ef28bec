"""Set the server's options from the environment and Streamlit's secrets, and for the hosting service that it is on."""

import os
import sys
from pathlib import Path

import streamlit as st

from components.shell import internals
from tokenloupe.core import serving
from tokenloupe.core.errors import TokenloupeError

PUBLIC_UPLOAD_MEGABYTES = 25
_ROOT = Path(__file__).parents[3]
# Streamlit Community Cloud sets no variable of its own, and clones every repository into this folder.
COMMUNITY_CLOUD_FOLDER = "/mount/src"


def configure() -> None:
    """Set the options, or end the process if one cannot be read. Call this before the routes are made."""
    try:
        _complete_options()
        _set_up_streamlit()
        if _others_can_connect():
            note_that_others_connect()
    except TokenloupeError as error:
        sys.exit(f"tokenloupe: {error}")


def note_that_others_connect() -> None:
    """Record that people other than the server's owner can connect.

    From then on, the owner's Hub token and the files that it fetched serve only the checkpoints that the owner named.
    """
    serving.write_option("shared", True)


def _complete_options() -> None:
    """Add the options from Streamlit's secrets, and those that Hugging Face Spaces or Community Cloud needs."""
    already_set = dict(os.environ)  # Streamlit overwrites the environment as it reads its secrets.
    if st.secrets.load_if_toml_exists():
        serving.adopt_secrets(st.secrets, already_set=already_set)
    is_space = bool(os.environ.get("SPACE_HOST"))
    for option, is_needed in {"public": is_space or _is_community_cloud(), "framed": is_space}.items():
        if is_needed and not serving.read_text(option):
            serving.write_option(option, True)
    serving.check_restriction(serving.read_switch("restrict"), serving.read_list("checkpoints"))


def _set_up_streamlit() -> None:
    names = [*serving.read_list("allow_host"), *os.environ.get("SPACE_HOST", "").replace(",", " ").split()]
    if _is_community_cloud():
        names += ["*.streamlit.app", "*"]  # Its proxy is the only way in, and may use another name for the server.
    # An empty list accepts every name, and must stay that way.
    if allowed := st.get_option("server.allowedHosts"):
        internals.set_option("server.allowedHosts", list(dict.fromkeys([*allowed, *map(serving.host_name, names)])))
    if base_path := serving.read_text("base_path"):
        internals.set_option("server.baseUrlPath", base_path.strip("/"))
    if serving.read_switch("public"):
        megabytes = min(st.get_option("server.maxUploadSize"), PUBLIC_UPLOAD_MEGABYTES)
        internals.set_option("server.maxUploadSize", megabytes)
    if serving.read_switch("framed"):
        # Uploads need Streamlit's XSRF cookie. In another site's frame, a browser keeps it only with these settings.
        internals.set_option("server.xsrfCookieSameSite", "none")
        internals.set_option("server.xsrfCookiePartitioned", True)


def _others_can_connect() -> bool:
    """Tell whether the server listens beyond this machine, or is set up to stand behind a proxy."""
    origins = [*st.get_option("server.corsAllowedOrigins"), st.get_option("browser.serverAddress")]
    names = [st.get_option("server.address"), *st.get_option("server.allowedHosts"), *map(serving.host_name, origins)]
    is_proxied = serving.read_list("allow_host") or st.get_option("server.baseUrlPath").strip("/")
    return bool(is_proxied or not st.get_option("server.enableCORS") or set(names) - set(serving.LOOPBACK_NAMES))


def _is_community_cloud() -> bool:
    return _ROOT.is_relative_to(COMMUNITY_CLOUD_FOLDER)
