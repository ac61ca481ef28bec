"""All that the server takes from Streamlit's private modules. internals.js and internals.css do so for the browser.

requirements.txt holds Streamlit to the versions with which these were tested.
"""

import logging

from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile
from streamlit.web.server.starlette.starlette_websocket import is_host_allowed

__all__ = ["UploadedFile", "is_host_allowed", "leave_logging_to_us", "release"]


def leave_logging_to_us() -> None:
    """Streamlit would log an uncaught exception with its message, which can quote a visitor's text."""
    logging.getLogger("streamlit.error_util").disabled = True


def release(upload: UploadedFile) -> None:
    """Streamlit keeps an upload in memory until the visit ends, even once its uploader is gone."""
    if (context := get_script_run_ctx()) and hasattr(context.uploaded_file_mgr, "remove_file"):
        context.uploaded_file_mgr.remove_file(context.session_id, upload.file_id)
