"""Declare a component that runs in the browser."""

import secrets
import time
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import streamlit as st

_HELPERS = Path(__file__).with_suffix(".js")


@dataclass
class Bundle:
    """What components would have sent, collected for one relay to carry. See relay.py."""

    relay_key: str
    sent: Mapping[str, Any]
    data: dict[str, object] = field(default_factory=dict)
    callbacks: dict[str, Callable[[], None]] = field(default_factory=dict)


collecting: ContextVar[Bundle | None] = ContextVar("collecting", default=None)


@dataclass(frozen=True)
class Component:
    mount: Callable[..., Any]

    def __call__(
        self, *, key: str, data: Mapping[str, object] | bytes, **callbacks: Callable[[], None]
    ) -> Mapping[str, Any]:
        """Draw it, and return the values that it has sent. Each needs an `on_<name>_change` callback."""
        if (bundle := collecting.get()) is None:
            dated = data if isinstance(data, bytes) else stamped(data)
            sent: Mapping[str, Any] = self.mount(key=key, data=dated, **callbacks)
            return sent
        bundle.data[key] = data
        bundle.callbacks |= {name.replace("on_", f"on_{key}/", 1): one for name, one in callbacks.items()}
        return self.sent(key)

    def sent(self, key: str) -> Mapping[str, Any]:
        """The values that it has sent, before it is drawn."""
        bundle = collecting.get()
        return _share_of(key, bundle.sent) if bundle else self.reader(key)()

    def reader(self, key: str) -> Callable[[], Mapping[str, Any]]:
        """Reads those values later, in a callback."""
        if (bundle := collecting.get()) is None:
            return lambda: st.session_state.get(key, {})
        relay_key = bundle.relay_key
        return lambda: _share_of(key, st.session_state.get(relay_key, {}))

    def slot(self, key: str) -> None:
        """Draw it empty, for a relay to fill."""
        self.mount(key=f"slot_{key}", data={"slot": key})


def declare(module_file: str, *scripts: str) -> Component:
    """The component whose .js and .css lie beside a module: `_mount = declare(__file__)`.

    There is no build step, so browser.js and any further `scripts` are joined in front of the component's own.
    Components share the page's DOM and the colours in frame.css, so their class names start with `tl-`.
    """
    path = Path(module_file)
    if path.stem == "__init__":
        path = path.with_stem(path.parent.name)
    sources = [_HELPERS, *(path.with_name(script) for script in scripts), path.with_suffix(".js")]
    script = "\n".join(source.read_text(encoding="utf-8") for source in sources)
    style = path.with_suffix(".css")
    mount = st.components.v2.component(
        f"tokenloupe_{path.parent.name}_{path.stem}",
        js=script.replace("export default ", "const entry = ") + ";\nexport default newestOnly(entry);\n",
        css=style.read_text(encoding="utf-8") if style.exists() else None,
        isolate_styles=False,
    )
    return Component(mount)


def stamped(data: Mapping[str, object]) -> dict[str, object]:
    """Dates the data for `newestOnly` in browser.js. Data given as bytes must be JSON that was stamped already."""
    return {**data, "sentAt": time.time()}


def ignore() -> None:
    """The callback for a value that is read from the component's result. Streamlit wants one for each."""


def session_token() -> str:
    """Differs for each visit, and after a restart of the server, which is how the browser notices one."""
    if "session_token" not in st.session_state:
        st.session_state["session_token"] = secrets.token_hex(8)
    return str(st.session_state["session_token"])


def _share_of(key: str, relayed: Mapping[str, Any]) -> dict[str, Any]:
    return {name.removeprefix(f"{key}/"): value for name, value in relayed.items() if name.startswith(f"{key}/")}
