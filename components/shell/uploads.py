"""What every page that takes an upload needs."""

from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile


def release(upload: UploadedFile) -> None:
    """Streamlit keeps an upload in memory until the visit ends, even once its uploader is gone."""
    if (context := get_script_run_ctx()) and hasattr(context.uploaded_file_mgr, "remove_file"):
        context.uploaded_file_mgr.remove_file(context.session_id, upload.file_id)
