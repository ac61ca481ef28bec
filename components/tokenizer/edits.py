"""The changes that are typed under Add tokens."""

from components.shell.state.tokenizer import TokenizerState
from components.widgets.live_text import get_text, set_text
from tokenloupe.loading.editing import NewToken

BOX = "new_tokens"


def typed_edits() -> tuple[list[NewToken], dict[str, str]]:
    """The new tokens, and the new holder of each role."""
    state = TokenizerState.current()
    lines = filter(None, dict.fromkeys(get_text(BOX).split("\n")))
    roles = {"pad_token": state.new_pad_token, "mask_token": state.new_mask_token}
    tokens = [NewToken(line, state.single_word, state.lstrip, state.rstrip, state.special) for line in lines]
    return tokens, {role: token for role, token in roles.items() if token}


def clear_edits() -> None:
    state = TokenizerState.current()
    state.new_pad_token = state.new_mask_token = ""
    set_text(BOX, "")
