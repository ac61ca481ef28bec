"""A chat template's variables: one box of JSON, and a button for each variable that the template reads."""

import json
from contextlib import suppress

from components.explore.input_boxes import box, box_switch
from components.shell import live
from components.shell.state.typed_input import TypedInput
from components.shell.state.visit import get_text, set_text
from components.widgets import notices
from components.widgets.panel import panel
from tokenloupe.core.errors import Fix, TokenloupeError
from tokenloupe.core.tokenizer import LoadedTokenizer
from tokenloupe.encoding.chat.messages import read_variables
from tokenloupe.encoding.chat.template import template_for
from tokenloupe.encoding.chat.variables import template_variables

_MAX_OFFERED = 12
# Values that usually change what is written. Any other variable starts as true.
_FIRST_VALUES: dict[str, object] = {
    "enable_thinking": False,
    "reasoning_effort": "high",
    "date_string": "1 Jan 2025",
    "model_identity": "You are a helpful assistant.",
    "builtin_tools": [],
    "documents": [{"title": "Rivers", "text": "The Nile runs north."}],
}


def variables_switch(key: str, tokenizer: LoadedTokenizer | None) -> bool:
    """The button names the variable that visitors most often look for, if the template reads it."""
    read = _read_by_the_template(tokenizer)
    best_known = next((name for name in _FIRST_VALUES if name in read), None)
    return box_switch(f"Variables, such as {best_known}" if best_known else "Variables", key)


def variables_box(key: str, tokenizer: LoadedTokenizer | None) -> None:
    box("Variables", key, placeholder='Values by name, as in {"enable_thinking": false}', rows=1, is_code=True)

    def offer() -> None:
        live.may_wait()
        try:
            given = read_variables(get_text(key))
        except TokenloupeError:
            return  # The result's place already says what is wrong with the box.
        read = _read_by_the_template(tokenizer)
        names = list(read[:_MAX_OFFERED])
        if TypedInput.current().choices().get("add_generation_prompt") is False:  # The two exclude each other.
            names.append("continue_final_message")
        names = [name for name in dict.fromkeys(names) if name not in given]
        fixes = [Fix(f"Set {name}", given | {name: _FIRST_VALUES.get(name, True)}) for name in names]
        remark = "" if read else "This template reads no variables of its own."
        notices.show([notices.Notice("", remark, "remark", fixes)], key="variable_offers", on_fix=write)

    def write(fix: Fix) -> None:
        set_text(key, json.dumps(dict(fix.changes), ensure_ascii=False, default=str))

    panel(offer, key="variables_panel")


def _read_by_the_template(tokenizer: LoadedTokenizer | None) -> tuple[str, ...]:
    typed = TypedInput.current()

    def text_of(key: str) -> str | None:
        return get_text(key) or None if key in typed.boxes and typed.is_open(key) else None

    with suppress(TokenloupeError):
        if tokenizer:
            return template_variables(template_for(tokenizer, text_of("tools"), text_of("chat_template")).source)
    return ()
