"""Messages, as the checkpoint's chat template writes them for the model."""

import streamlit as st

from components.shell.state import workspace
from components.widgets import notices, picker
from components.widgets.chips import Chip, Line, Look, chip_lines
from components.widgets.live_text import live_text, set_text
from tokenloupe.core.errors import Fix
from tokenloupe.core.pieces import piece_reader
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.core.wording import count
from tokenloupe.explaining.chat import Chat, has_chat_template, render_chat

_CHAT_CHECKPOINT = "HuggingFaceTB/SmolLM2-135M-Instruct"
_ROLES = ("system", "user", "assistant", "tool")
_LOOKS: dict[str, Look] = {"template": "special", "message": "kept", "both": "focus"}
_MOST_MESSAGES = 20
_MOST_CHIPS = 1_500
_LONGEST_SHOWN = 20_000


def chat_tab(tokenizer: LoadedTokenizer) -> None:
    if not has_chat_template(tokenizer):
        _offer_chat_checkpoint()
        return
    messages = _edit_messages()
    chat = render_chat(tokenizer, messages, add_generation_prompt=st.session_state["generation_prompt"])
    st.code(
        chat.rendered[:_LONGEST_SHOWN] + "…" * (len(chat.rendered) > _LONGEST_SHOWN), language=None, wrap_lines=True
    )
    _show_tokens(tokenizer, chat)


def _offer_chat_checkpoint() -> None:
    fixes = [Fix(f"Switch to {picker.short_name(_CHAT_CHECKPOINT)}", {"checkpoint": _CHAT_CHECKPOINT})]
    notice = notices.Notice(
        "This checkpoint has no chat template.",
        "Instruction-tuned checkpoints have one.",
        "info",
        fixes if _CHAT_CHECKPOINT in picker.names() else [],
    )
    if fix := notices.show([notice], key="no_chat_template"):
        workspace.current().apply(fix)
        st.rerun()


def _edit_messages() -> list[dict[str, str]]:
    roles: dict[int, str] = st.session_state.setdefault("chat_roles", {0: "user"})

    def add() -> None:
        last = max(roles, default=-1)
        roles[last + 1] = "assistant" if roles.get(last) == "user" else "user"
        set_text(f"chat_{last + 1}", "")

    def forget(number: int) -> None:
        roles.pop(number, None)

    messages = []
    for place, (number, role) in enumerate(list(roles.items()), start=1):
        who, what, remove = st.columns([2, 8, 1.4], vertical_alignment="bottom")
        roles[number] = who.selectbox(f"Role {place}", _ROLES, _ROLES.index(role), key=f"chat_role_{number}")
        with what:
            content = live_text(f"Message {place}", key=f"chat_{number}", initial="Why is the sea salty?", rows=1)
        remove.button("Remove", key=f"chat_remove_{number}", on_click=forget, args=(number,), type="tertiary")
        messages.append({"role": roles[number], "content": content})
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Add a message", on_click=add, disabled=len(roles) >= _MOST_MESSAGES)
        st.toggle("Add generation prompt", True, key="generation_prompt", help="End with the start of the reply.")
    return messages


def _show_tokens(tokenizer: LoadedTokenizer, chat: Chat) -> None:
    ids, read_piece = chat.result.rows[0].input_ids, tokenizer.derived(piece_reader)
    authors = chat.authors or ("message",) * len(ids)
    typed = [author != "template" and one in tokenizer.special_ids for one, author in zip(ids, authors, strict=True)]
    chips = [
        Chip(read_piece(one).marker + read_piece(one).label, "unknown" if is_typed else _LOOKS[author], [str(one)])
        for one, author, is_typed in zip(ids[:_MOST_CHIPS], authors, typed, strict=False)
    ]
    summary = f"{count(len(ids), 'token')}."
    if chat.authors:
        summary += f" The template's own {authors.count('template'):,} are filled in solid; the rest are your messages."
        summary += " An outlined one has characters of both." * ("both" in authors)
        summary += " A dashed one is a special token typed in a message." * any(typed)
    st.caption(summary + f" These are the first {_MOST_CHIPS:,}." * (len(ids) > _MOST_CHIPS))
    chip_lines([Line(chips)], key="chat_tokens")
