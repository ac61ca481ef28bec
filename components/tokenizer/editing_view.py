"""Try added tokens or a new pad or mask token on a private copy, before and after."""

from functools import partial

import streamlit as st

from components.shell import live
from components.shell.state import workspace
from components.shell.state.tokenizer import TokenizerState
from components.tokenizer.edits import BOX, clear_edits, edited, has_unseen_spaces, typed_edits
from components.tokenizer.saving_view import save_button
from components.widgets import notices, paragraph, picker
from components.widgets.code_block import python_block
from components.widgets.columns import diff_view
from components.widgets.live_text import live_text
from components.widgets.panel import panel
from components.widgets.shared_texts import text_box
from components.widgets.table import Table, TableValue, tables
from tokenloupe.comparing.token_diff import diff
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import visible
from tokenloupe.encoding import encode
from tokenloupe.loading.editing import NewToken, editing_code

_FLAGS = {
    "single_word": "Match only as a whole word, not inside one.",
    "lstrip": "Swallow the white space before it.",
    "rstrip": "Swallow the white space after it.",
    "special": "Match it before normalizing, and leave it out when decoding skips special tokens.",
}
_ROLES = {"pad_token": "Pad token", "mask_token": "Mask token"}
_MAX_LISTED = 12


def editing_view(tokenizer: LoadedTokenizer) -> None:
    _controls()
    panel(partial(_draw, tokenizer), key="edit_results")
    with st.container(key="edit_actions"):  # frame.css hides it until the panel shows a change.
        _actions(tokenizer)


def _draw(tokenizer: LoadedTokenizer) -> None:
    live.may_wait()  # The next key may have the whole tokenizer copied.
    tokens, roles = typed_edits()
    if not tokens and not roles:
        step = "Type a word from the text as a new token, to see it become one piece. Only your copy changes."
        notices.note("", step, key="no_edits")
        return
    if has_unseen_spaces():
        trimmed = 'Spaces at the ends of a token were left out. To keep them, put it between quotes: " cat".'
        paragraph.caption(trimmed, key="edit_was_trimmed")
    copy, text = edited(tokenizer), workspace.current().text
    before, after = (_ids(one, text, padded="pad_token" in roles) for one in (tokenizer, copy))
    diff_view(diff(before, after), {"Before": tokenizer, "After": copy}, key="edit_diff", figure="added-tokens")
    if tokens and before == after:
        same = "This text gets the same IDs as before. Put a new token into it to see a change."
        paragraph.caption(same, key="edit_is_unused")
    tables([_changes(tokenizer, copy, tokens)], key="edit_changes")
    if copy.size > tokenizer.size:
        rows, needed = tokenizer.facts.embedding_rows or tokenizer.highest_id + 1, copy.highest_id + 1
        advice = f"Call model.resize_token_embeddings({needed}), then fine-tune" if needed > rows else "Fine-tune"
        notices.note("The model has never seen the new IDs.", f"{advice} so that it learns them.", key="edit_note")


def _actions(tokenizer: LoadedTokenizer) -> None:
    with st.container(horizontal=True):
        is_adopted = st.button("Use on every page", type="primary")
        save_button(tokenizer)
    if is_adopted and (copy := edited(tokenizer)) is not tokenizer:
        picker.adopt(copy)
        clear_edits()
        TokenizerState.current().tab = "Facts"
        st.rerun()
    with st.expander("The same in Python"):
        panel(partial(_draw_code, tokenizer), key="edit_code_panel")


def _draw_code(tokenizer: LoadedTokenizer) -> None:
    tokens, roles = typed_edits()
    python_block(editing_code(tokenizer.origin, tokens, **roles), key="edit_code")


def _controls() -> None:
    state = TokenizerState.current()
    left, right = st.columns(2)
    with left:
        live_text("New tokens, one on each line", key=BOX, placeholder="unhappiness")
        with st.container(horizontal=True):
            for name, effect in _FLAGS.items():
                st.checkbox(name, help=effect, **state.bind(name))
    with right:
        text_box()
        for column, (role, name) in zip(st.columns(2), _ROLES.items(), strict=True):
            with column:
                hint, box = "An entry, or a new one", f"new_{role}"
                live_text(
                    f"New {name.lower()}",
                    key=box,
                    initial=getattr(state, box),
                    placeholder=hint,
                    rows=1,
                    is_one_line=True,
                )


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
        token = tokenizer.special_token(role.removesuffix("_token"))
        return "none" if token is None else f"{visible(token)}, {place(tokenizer, token)}"

    rows: list[tuple[TableValue, ...]] = [
        *(
            ((visible(one.content),), place(before, one.content), place(after, one.content))
            for one in tokens[:_MAX_LISTED]
        ),
        *((name, holder(before, role), holder(after, role)) for role, name in _ROLES.items()),
        ("Entries", f"{before.size:,}", f"{after.size:,}"),
    ]
    unlisted = f"{len(tokens) - _MAX_LISTED:,} more tokens are not listed." if len(tokens) > _MAX_LISTED else ""
    return Table("Vocabulary", rows, ("Of", "Before", "After"), unlisted)
