"""Declare a widget that a script draws in the browser. The same call draws it in a run or in a live drawing."""

import time
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import streamlit as st

from components.shell import live
from components.shell.live import scripts
from components.shell.live.json_bytes import to_json
from components.shell.state import visit

gathered_slots: ContextVar[dict[str, str] | None] = ContextVar("gathered_slots", default=None)
"""Inside `panel.slots_together`, the script of each slot that has been drawn so far."""


@dataclass(frozen=True)
class Component:
    script: Path

    def __call__(self, *, key: str, data: Mapping[str, object], **callbacks: Callable[[], None]) -> Mapping[str, Any]:
        """Draw the widget, and return the values that it has sent. Each value needs an `on_<name>_change` callback."""
        if (drawing := live.drawing.get()) is None:
            # component.js uses the time to skip data that arrives after newer data.
            data = {**data, "script": self._address, "sentAt": time.time()}
            sent: Mapping[str, Any] = self._mount(key=key, data=data, **callbacks)
            return sent
        drawing.slots[key], drawing.callbacks[key], drawing.scripts[key] = to_json(data), callbacks, self._address
        return self.sent(key)

    def sent(self, key: str) -> Mapping[str, Any]:
        """Return the values that the widget has sent, without drawing it."""
        return self.reader(key)()

    def reader(self, key: str) -> Callable[[], Mapping[str, Any]]:
        """Return a function that reads the widget's values, for a callback to use later."""
        if visit.is_in_a_run():
            return lambda: st.session_state.get(key, {})
        return lambda: visit.current().sent.get(key, {})

    def slot(self, key: str) -> None:
        """Draw the widget empty, for the live channel to fill."""
        if (group := gathered_slots.get()) is not None:
            group[key] = self._address
        else:
            self._mount(key=f"slot_{key}", data={"slot": key, "script": self._address})

    @cached_property
    def _address(self) -> str:
        return scripts.address(self.script)

    @cached_property
    def _mount(self) -> Callable[..., Any]:
        return st.components.v2.component(
            f"tokenloupe_{self.script.parent.name}_{self.script.stem}",
            js=scripts.loader(),
            isolate_styles=False,
        )


def declare(module_file: str) -> Component:
    """Declare the widget whose .js file is named after a module or its package: `_mount = declare(__file__)`.

    Widgets share one stylesheet, and the page's DOM with Streamlit, so their class names start with `tl-`.
    """
    path = Path(module_file)
    return Component(path.with_name(f"{path.parent.name if path.stem == '__init__' else path.stem}.js"))


def ignore() -> None:
    """Do nothing. Streamlit wants a callback for each value, even one that is only read from the widget's result."""
