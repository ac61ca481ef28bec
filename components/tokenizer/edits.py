"""The changes that are typed under Add tokens."""

from components.shell.state.tokenizer import TokenizerState
from components.widgets.live_text import get_text, set_text
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.loading.editing import NewToken, edit

BOX = "new_tokens"
_UNSEEN = " \t\r\xa0\u200b\u202f\u3000\ufeff"


def typed_edits() -> tuple[list[NewToken], dict[str, str]]:
    """The new tokens, and the new holder of each role."""
    state = TokenizerState.current()
    lines = filter(None, dict.fromkeys(map(_token_in, get_text(BOX).split("\n"))))
    roles = {role: _token_in(typed) for role, typed in _typed_roles().items()}
    tokens = [NewToken(line, state.single_word, state.lstrip, state.rstrip, state.special) for line in lines]
    return tokens, {role: token for role, token in roles.items() if token}


def has_unseen_spaces() -> bool:
    """Whether a typed token had spaces at its ends, which were left out."""
    lines = [*get_text(BOX).split("\n"), *_typed_roles().values()]
    return any(line.strip(_UNSEEN) not in (line, "") for line in lines)


def _typed_roles() -> dict[str, str]:
    state = TokenizerState.current()
    stored = {"pad_token": state.new_pad_token, "mask_token": state.new_mask_token}
    return {role: get_text(f"new_{role}", initial).replace("\n", "") for role, initial in stored.items()}


def _token_in(line: str) -> str:
    """Spaces at the ends of a line cannot be seen, so they count only between quotes: `" cat"`."""
    token = line.strip(_UNSEEN)
    inside = token[1:-1] if token.startswith('"') and token.endswith('"') else ""
    return inside if inside != inside.strip(_UNSEEN) else token


def edited(tokenizer: LoadedTokenizer) -> LoadedTokenizer:
    """A copy with the typed changes, if there are any. Copying is slow, so the last one is kept."""
    state, (tokens, roles) = TokenizerState.current(), typed_edits()
    if not tokens and not roles:
        return tokenizer
    asked, last = (tokenizer, tokens, roles), state.last_edit
    if last is None or last[0] != asked:
        last = state.last_edit = asked, edit(tokenizer, tokens, **roles)
    return last[1]


def clear_edits() -> None:
    state = TokenizerState.current()
    state.new_pad_token = state.new_mask_token = ""
    state.last_edit = None
    for box in (BOX, "new_pad_token", "new_mask_token"):
        set_text(box, "")
