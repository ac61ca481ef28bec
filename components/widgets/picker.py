"""The checkpoint picker, and the tokenizers that are private to one visitor."""

import streamlit as st

from components.shell import tokenizer_store
from components.shell.state import workspace
from components.shell.synced import synced
from components.shell.tokenizer_store import is_restricted
from components.widgets import notices
from tokenloupe.core.errors import Fix, TokenloupeError
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import visible
from tokenloupe.loading.catalog import CHECKPOINTS, model_name
from tokenloupe.loading.demo import DEMO_NAME, demo_tokenizer
from tokenloupe.loading.hub import HubUnreachableError

__all__ = ["adopt", "get", "is_own", "is_restricted", "names", "picker", "short_name"]

_MOST_OWN = 4


def picker() -> LoadedTokenizer | None:
    """Draw the picker in the sidebar. None means that loading failed, and that the page already says why."""
    state = workspace.current()
    control, message = st.sidebar.container(gap="xsmall"), st.container()
    if state.checkpoint is None:
        state.checkpoint = _opening_checkpoint()

    def choose(name: str | None) -> None:
        if name and name.strip():
            state.switch_to(name.strip())

    control.selectbox(
        "Checkpoint",
        list(dict.fromkeys([*names(), state.checkpoint])),
        format_func=short_name,
        accept_new_options=not is_restricted(),
        help=None if is_restricted() else "Pick one, or type any name from the Hugging Face Hub.",
        **synced("checkpoint", state.checkpoint, choose),
    )
    with message:
        try:
            tokenizer = get(state.checkpoint, add_prefix_space=state.add_prefix_space)
        except TokenloupeError as error:
            _show_failure(error, state.checkpoint)
            return None
        if state.checkpoint == DEMO_NAME:
            _show_demo_label()
    limit = f"limit\u00a0{tokenizer.max_length:,}" if tokenizer.max_length else "no length limit"
    control.caption(f"{tokenizer.algorithm} · {tokenizer.size:,} entries · {limit}")
    return tokenizer


def get(name: str, *, add_prefix_space: bool | None = None) -> LoadedTokenizer:
    """The tokenizer for a name that a visitor gave. Pages load through this alone: it opens no path of theirs."""
    if name == DEMO_NAME:
        return demo_tokenizer()
    if tokenizer := _own().get(name) or tokenizer_store.peek(name, add_prefix_space):
        return tokenizer
    with st.spinner("Loading the tokenizer…"):
        return tokenizer_store.load(name, add_prefix_space)


def names() -> list[str]:
    """What this visitor can pick: their own tokenizers, then the server's."""
    return list(dict.fromkeys([*_own(), *tokenizer_store.offered()]))


def short_name(name: str) -> str:
    return model_name(name) if name in CHECKPOINTS else visible(name)


def adopt(tokenizer: LoadedTokenizer) -> str:
    """Make an uploaded or built tokenizer this visitor's checkpoint on every page, and return its name there.

    It replaces an earlier one of the same name, and only the latest few are kept. The picker shows it on the next run.
    """
    tokenizer_store.admit_private(tokenizer)
    name = f"{tokenizer.name} (yours)"
    own = _own()
    own.pop(name, None)
    own[name] = tokenizer
    for oldest in list(own)[:-_MOST_OWN]:
        del own[oldest]
    workspace.current().switch_to(name)
    return name


def is_own(name: str) -> bool:
    return name in _own()


def _own() -> dict[str, LoadedTokenizer]:
    own: dict[str, LoadedTokenizer] = st.session_state.setdefault("own_tokenizers", {})
    return own


def _opening_checkpoint() -> str:
    default = tokenizer_store.offered()[0]
    try:
        get(default)
    except HubUnreachableError:
        return DEMO_NAME
    except TokenloupeError:
        # A proxy that blocks the Hub answers with a refusal, but the catalogue's default is known to be public.
        return DEMO_NAME if default == CHECKPOINTS[0] else default
    return default


def _show_failure(error: TokenloupeError, name: str) -> None:
    fixes = [Fix("Try again", {"checkpoint": name})]
    if name.endswith(" (yours)"):
        error = TokenloupeError(
            f"{visible(name)} is no longer here. Uploaded and built tokenizers last for one visit: "
            "upload or build it again, or pick another checkpoint."
        )
        fixes = []
    elif isinstance(error, HubUnreachableError):
        fixes.append(Fix("Use the offline demo", {"checkpoint": DEMO_NAME}))
    notices.error(TokenloupeError(str(error), fixes), key="checkpoint_error", on_fix=_switch)


def _show_demo_label() -> None:
    default = tokenizer_store.offered()[0]
    label = notices.Notice(
        "This is the offline demo tokenizer, not a real model's.",
        "The Hub could not be reached, so a small WordPiece vocabulary was trained just now from Tokenloupe's own "
        "sample text. It works like BERT's, but its IDs fit no model.",
        "info",
        [Fix(f"Try {short_name(default)} again", {"checkpoint": default})],
    )
    if fix := notices.show([label], key="demo_label"):
        _switch(fix)
        st.rerun()


def _switch(fix: Fix) -> None:
    state = workspace.current()
    state.apply(fix)
    tokenizer_store.forget_failure(str(state.checkpoint), state.add_prefix_space)
