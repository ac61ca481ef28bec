"""Code or exact text with a Copy button. It can stand in a live panel, where `st.code` cannot."""

from itertools import groupby
from typing import Any

from pygments.lexers.python import PythonLexer
from pygments.token import Comment, Keyword, Number, String

from components.shell.live.browser import declare

_mount = declare(__file__)
_lexer = PythonLexer()
_LOOKS = {Comment: "comment", Keyword: "keyword", String: "string", Number: "number"}


def python_block(source: str, *, key: str) -> None:
    tokens = [(_look(kind), text) for _, kind, text in _lexer.get_tokens_unprocessed(source.removesuffix("\n"))]
    parts = [(look, "".join(text for _, text in run)) for look, run in groupby(tokens, key=lambda token: token[0])]
    _mount(key=key, data={"parts": parts, "label": "Python code", "scrolls": False})


def text_block(text: str, *, key: str, label: str) -> None:
    """A long text scrolls. `label` names the block for a screen reader."""
    _mount(key=key, data={"parts": [("", text)], "label": label, "scrolls": True})


def _look(kind: Any) -> str:
    return next((look for family, look in _LOOKS.items() if kind in family), "")
