"""Start the audit that the page asks for, and show how it is going."""

import streamlit as st

from components.dataset.jobs import Job
from components.dataset.state import DatasetState
from components.widgets import notices
from tokenloupe.auditing import SAMPLE, Audit
from tokenloupe.auditing.worker import Request
from tokenloupe.core.errors import Fix, TokenloupeError
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import count

_AGAIN = Fix("Run it again", {})


def finished_audit(state: DatasetState, tokenizer: LoadedTokenizer, request: Request) -> Audit | None:
    """None while there is none, and then the page already says why."""
    if state.job is None or not state.job.is_for(tokenizer, request):
        state.drop_job()
        state.job = Job(tokenizer, request)
        # Quick work is shown at once, with no flash of a progress bar.
        state.job.is_done(wait_seconds=10 if request.file == SAMPLE else 1)
    job = state.job
    if job.was_stopped:
        _offer_again(state, "The audit was stopped.")
    elif not job.is_done():
        _progress(state)
    elif job.error:
        notices.error(TokenloupeError(str(job.error), [_AGAIN]), key="dataset_error", on_fix=lambda _: state.drop_job())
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


def _offer_again(state: DatasetState, headline: str) -> None:
    if notices.show([notices.Notice(headline, "", "info", [_AGAIN])], key="dataset_again"):
        state.drop_job()
        st.rerun()
