"""Start the audit that the page asks for, and show how it is going."""

import streamlit as st

from components.dataset.controls import naming_controls
from components.shell.resources.audit_jobs import Job
from components.shell.state import workspace
from components.shell.state.dataset import DatasetState
from components.widgets import notices, picker
from tokenloupe.auditing import SAMPLE, Audit
from tokenloupe.auditing.running.worker import Request
from tokenloupe.core.errors import Fix, TokenloupeError
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import count
from tokenloupe.encoding.chat.template import NoChatTemplateError

_AGAIN = Fix("Run it again", {})
_CHAT_CHECKPOINT = "HuggingFaceTB/SmolLM2-135M-Instruct"


def finished_audit(state: DatasetState, tokenizers: list[LoadedTokenizer], request: Request) -> Audit | None:
    """None while there is none, and then the page already says why."""
    if state.job is None or not state.job.is_for(tokenizers, request):
        state.drop_job()
        state.job = Job(tokenizers, request)
        # Quick work is shown at once, with no flash of a progress bar.
        state.job.is_done(wait_seconds=10 if request.files == (SAMPLE,) else 1)
    job = state.job
    if job.was_stopped:
        _offer_again(state, "The audit was stopped.")
    elif not job.is_done():
        _progress(state)
    elif job.error:
        _show_error(state, job.error)
    elif audit := job.stored.get():
        return audit
    else:
        _offer_again(state, "The results were cleared to make room for other visitors' audits.")
    return None


@st.fragment(run_every=0.5)
def _progress(state: DatasetState) -> None:
    job = state.job
    if job is None or job.was_stopped or job.is_done():
        st.rerun()
    progress = job.exchange.progress()
    if progress is None:
        st.progress(0, "Waiting for another audit to finish…")
    else:
        st.progress(progress.share, f"Tokenized {count(progress.rows, 'row')}…" if progress.rows else "Starting…")
    st.button("Stop", on_click=job.stop)


def _show_error(state: DatasetState, error: TokenloupeError) -> None:
    def apply(fix: Fix) -> None:
        workspace.current().apply(fix)
        state.drop_job()

    fix = _AGAIN
    if isinstance(error, NoChatTemplateError) and _CHAT_CHECKPOINT in picker.names():
        fix = Fix(f"Use {picker.short_name(_CHAT_CHECKPOINT)}", {"checkpoint": _CHAT_CHECKPOINT})
    notices.error(TokenloupeError(naming_controls(error.message), fixes=[fix]), key="dataset_error", on_fix=apply)


def _offer_again(state: DatasetState, headline: str) -> None:
    if notices.show([notices.Notice(headline, "", "info", [_AGAIN])], key="dataset_again"):
        state.drop_job()
        st.rerun()
