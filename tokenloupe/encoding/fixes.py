"""Apply a fix to an input and its settings."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from tokenloupe.core.characters import replace_outside_spelling, to_nfc
from tokenloupe.core.errors import Edit, Fix, TokenloupeError
from tokenloupe.core.inputs import Form, Input, fields_of, split_words
from tokenloupe.core.literals import read_literal
from tokenloupe.core.settings import DEFAULTS, Settings
from tokenloupe.encoding.words import read_words

AnyInput = TypeVar("AnyInput", bound=Input)


def apply_fix(fix: Fix, given: AnyInput, settings: Settings) -> tuple[AnyInput, Settings]:
    """Return the input and the settings after a fix. The caller must apply any change to the options of `load`."""
    own = fields_of(given.kind)
    changes: dict[str, Any] = {name: value for name, value in fix.changes.items() if name in own}
    settings = settings.updated({name: value for name, value in fix.changes.items() if name in DEFAULTS})
    return apply_edits(replace(given, **changes), fix.edits), settings


def apply_edits(given: AnyInput, edits: Sequence[Edit]) -> AnyInput:
    for edit in edits:
        changes: dict[str, Any] = {
            name: _edit_field(getattr(given, name), field.form, edit)
            for name, field in fields_of(given.kind).items()
            if edit.box in (None, name) and field.form not in ("code", "choice")
        }
        given = replace(given, **changes)
    return given


def read_edits(edits: Any) -> list[Edit]:
    """Read a fix's `edits` back from the form that `to_dict` gives them."""
    try:
        read = [Edit(**edit) for edit in edits]
        for edit in read:
            edit_text("", edit)
    except (TypeError, ValueError):
        raise TokenloupeError("edits takes what a finding's fix has under that name, unchanged.") from None
    return read


def edit_text(text: str, edit: Edit) -> str:
    match edit.action:
        case "replace" if edit.old:
            return replace_outside_spelling(text, edit.old, edit.new)
        case "compose":
            return to_nfc(text)
        case "append":
            return text + edit.new
        case "prepend":
            return edit.new + text
        case "trim":
            return text.removesuffix(edit.old) if edit.old else text.rstrip(" ")
    raise ValueError(edit)


def _edit_field(value: Any, form: Form, edit: Edit) -> Any:
    """Edit one field. If it holds a list typed as text, parse it first, so that the edit cannot break its syntax."""
    if isinstance(value, str) and form == "messages":
        return json.dumps(_edit_all(read_literal(value, "the messages"), edit), ensure_ascii=False, indent=1)
    if isinstance(value, str) and form == "words":
        words, record = read_words(value, "the words")
        words = _edit_all(words, edit)
        if not record and split_words(" ".join(words)) == words:
            return " ".join(words)
        return json.dumps({"tokens": words, **record} if record else words, ensure_ascii=False)
    return _edit_all(value, edit)


def _edit_all(value: Any, edit: Edit) -> Any:
    if isinstance(value, Mapping):
        return {name: _edit_all(item, edit) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_edit_all(item, edit) for item in value]
    return edit_text(value, edit) if isinstance(value, str) else value
