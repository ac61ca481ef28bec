"""Try added tokens or a new pad or mask token on a private copy, before and after."""

import streamlit as st

from components.shell.state import workspace
from components.widgets import notices, picker
from components.widgets.columns import diff_view
from components.widgets.fact_tables import Cell, Table, tables
from components.widgets.live_text import live_text, set_text
from components.widgets.shared_texts import text_box
from tokenloupe.comparing.token_diff import diff
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import visible
from tokenloupe.encoding import encode
from tokenloupe.loading.editing import NewToken, edit, editing_code

_FLAGS = {
    "single_word": "Match only as a whole word, not inside one.",
    "lstrip": "Swallow the white space before it.",
    "rstrip": "Swallow the white space after it.",
    "special": "Match it before normalizing, and leave it out when decoding skips special tokens.",
}
_ROLES = {"pad_token": "Pad token", "mask_token": "Mask token"}
_MOST_LISTED = 12


def editing_view(tokenizer: LoadedTokenizer) -> None:
    tokens, roles = _controls()
    if not tokens and not roles:
        step = "Type a word from the text as a new token, to see it become one piece. Only your copy changes."
        notices.note("", step, key="no_edits")
        return
    edited = edit(tokenizer, tokens, **roles)
    text = workspace.current().text
    before, after = (_ids(one, text, padded="pad_token" in roles) for one in (tokenizer, edited))
    diff_view(diff(before, after), {"Before": tokenizer, "After": edited}, key="edit_diff")
    if tokens and before == after:
        st.caption("This text gets the same IDs as before. Put a new token into it to see a change.")
    tables([_changes(tokenizer, edited, tokens)], key="edit_changes")
    if edited.size > tokenizer.size:
        rows = tokenizer.facts.embedding_rows or tokenizer.size
        advice = (
            f"Call model.resize_token_embeddings({edited.size}), then fine-tune" if edited.size > rows else "Fine-tune"
        )
        notices.note("The model has never seen the new IDs.", f"{advice} so that it learns them.", key="edit_note")
    st.button("Use on every page", type="primary", on_click=_adopt, args=[edited])
    if failure := st.session_state.pop("adopt_failure", None):
        notices.error(failure, key="adopt_error")
    with st.expander("The same in Python"):
        st.code(editing_code(tokenizer.origin, tokens, **roles), wrap_lines=True)


def _controls() -> tuple[list[NewToken], dict[str, str]]:
    left, right = st.columns(2)
    with left:
        lines = live_text("New tokens, one on each line", key="new_tokens", placeholder="unhappiness")
        with st.container(horizontal=True):
            flags = {
                name: st.checkbox(name, help=effect, key=f"edit_{name}", persist_state="session")
                for name, effect in _FLAGS.items()
            }
    with right:
        text_box()
        roles = {
            role: column.text_input(
                f"New {name.lower()}", placeholder="An entry, or a new one", key=f"edit_{role}", persist_state="session"
            )
            for column, (role, name) in zip(st.columns(2), _ROLES.items(), strict=True)
        }
    tokens = [NewToken(line, **flags) for line in dict.fromkeys(lines.split("\n")) if line]
    return tokens, {role: token for role, token in roles.items() if token}


def _ids(tokenizer: LoadedTokenizer, text: str, *, padded: bool) -> list[int]:
    ids = list(encode(tokenizer, text).rows[0].input_ids)
    if padded and tokenizer.special_token("pad") is not None:
        return list(encode(tokenizer, text, padding="max_length", max_length=len(ids) + 2).rows[0].input_ids)
    return ids


def _changes(before: LoadedTokenizer, after: LoadedTokenizer, tokens: list[NewToken]) -> Table:
    def place(tokenizer: LoadedTokenizer, token: str) -> str:
        number = tokenizer.token_to_id(token)
        return "not an entry" if number is None else f"ID {number}"

    def holder(tokenizer: LoadedTokenizer, role: str) -> str:
        token = getattr(tokenizer.pretrained, role)
        return "none" if token is None else f"{visible(token)}, {place(tokenizer, token)}"

    rows: list[tuple[Cell, ...]] = [
        *(
            ((visible(one.content),), place(before, one.content), place(after, one.content))
            for one in tokens[:_MOST_LISTED]
        ),
        *((name, holder(before, role), holder(after, role)) for role, name in _ROLES.items()),
        ("Entries", f"{before.size:,}", f"{after.size:,}"),
    ]
    unlisted = f"{len(tokens) - _MOST_LISTED:,} more tokens are not listed." if len(tokens) > _MOST_LISTED else ""
    return Table("Vocabulary", rows, ("Of", "Before", "After"), unlisted)


def _adopt(edited: LoadedTokenizer) -> None:
    try:
        picker.adopt(edited)
    except TokenloupeError as error:
        st.session_state["adopt_failure"] = error
        return
    set_text("new_tokens", "")
    st.session_state.update({f"edit_{role}": "" for role in _ROLES})
    st.session_state["tokenizer_tab"] = "Facts"
