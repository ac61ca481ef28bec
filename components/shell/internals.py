"""Everything that relies on Streamlit's private modules. internals.js and internals.css do the same in the browser.

requirements.txt pins Streamlit to the versions that were tested. Some of these would fail silently under another
version, so tests/app/test_internals.py checks their effects on a real server.
"""

import logging
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import NoReturn, cast

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from streamlit.config import set_option as set_any_option
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.scriptrunner_utils.script_run_context_attr import SCRIPT_RUN_CONTEXT_ATTR_NAME
from streamlit.runtime.uploaded_file_manager import UploadedFile
from streamlit.web.server.starlette.starlette_websocket import is_host_allowed

__all__ = [
    "CONNECT_EARLY",
    "SKIP_SEARCH_FOR_SERVER",
    "SKIP_SLOW_STEPS",
    "SOCKET_PATH",
    "UploadedFile",
    "first_fonts",
    "is_host_allowed",
    "is_mounted",
    "leave_logging_to_us",
    "main_script",
    "refusing_streamlit",
    "release",
    "set_option",
    "static_files",
    "widget_script",
    "with_html",
    "without_error_dialogs",
]

SOCKET_PATH = "_stcore/stream"
CONNECT_EARLY = f"""<script>{{
const Socket = WebSocket;
const address = new URL("{SOCKET_PATH}", location.href).href.replace(/^http/, "ws");
let early, protocols;
window.tokenloupeConnectEarly = () => {{
  const token = document.cookie.match(/\\b_streamlit_xsrf=([^;]*)/)?.[1];
  if (token && WebSocket !== Socket) early = new Socket(address, (protocols = ["streamlit", token]));
}};
window.WebSocket = new Proxy(Socket, {{ construct(_, wanted) {{
  if (wanted[1]?.[0] !== "streamlit") return new Socket(...wanted);
  window.WebSocket = Socket;
  if (early?.readyState <= Socket.OPEN && `${{wanted}}` === `${{[address, protocols]}}`) {{
    if (early.readyState === Socket.OPEN) queueMicrotask(() => early.dispatchEvent(new Event("open")));
    return early;
  }}
  early?.close();
  return new Socket(...wanted);
}} }});
}}</script>
<link rel="preload" as="fetch" fetchpriority="high" crossorigin href="_stcore/health" onload="tokenloupeConnectEarly()">
<link rel="preload" as="fetch" fetchpriority="high" crossorigin href="_stcore/host-config">"""
"""HTML that makes Streamlit's first two requests, and opens its socket, while its script is still downloading.

The first answer brings the cookie that the socket needs. Streamlit gets this socket only if it asks for just the same.
"""
SKIP_SLOW_STEPS = """
Intl.DateTimeFormat.supportedLocalesOf(navigator.language);
addEventListener("message", (event) => {
  if (parent === window && event.source === window && event.data?.stCommVersion) event.stopImmediatePropagation();
});"""
"""JavaScript that spares the browser two slow steps while it draws the page.

The first line makes the browser load its list of locales now, while it is idle. The rest is for a page that is not in a
frame. There, the messages that Streamlit posts to the page around it come back to Streamlit, which would test each
against every allowed origin and then ignore it. So they are stopped first.
"""
SKIP_SEARCH_FOR_SERVER = 'window.__streamlit ??= { BACKEND_BASE_URL: new URL(".", location.href).href };'
"""A line of JavaScript. Without it, a page such as /learn first looks for the server under /learn/, and waits."""
_STATIC = Path(st.__file__).parent / "static"


def leave_logging_to_us() -> None:
    """Stop Streamlit from logging uncaught exceptions, because their messages can quote a visitor's text."""
    logging.getLogger("streamlit.error_util").disabled = True


def set_option(name: str, value: object) -> None:
    """Set one of Streamlit's options, including those that `st.set_option` refuses."""
    st.get_option(name)  # This raises for an unknown name, which the next line would only log.
    set_any_option(name, value)


@contextmanager
def refusing_streamlit(refuse: Callable[[], NoReturn]) -> Iterator[None]:
    """Call `refuse` if this thread uses a Streamlit element, container or session state inside the block.

    Each of those starts by reading the current run from an attribute of the thread, so the block puts a trap there.
    The block must not await, or the event loop's other tasks would meet the trap too.
    """
    thread = threading.current_thread()
    run = getattr(thread, SCRIPT_RUN_CONTEXT_ATTR_NAME, None)
    setattr(thread, SCRIPT_RUN_CONTEXT_ATTR_NAME, _Trap(refuse))
    try:
        yield
    finally:
        setattr(thread, SCRIPT_RUN_CONTEXT_ATTR_NAME, run)


class _Trap:
    """A stand-in for Streamlit's run, which calls `refuse` as soon as anything is asked of it."""

    def __init__(self, refuse: Callable[[], NoReturn]) -> None:
        self._refuse = refuse

    def __getattr__(self, name: str) -> NoReturn:
        self._refuse()

    def __bool__(self) -> NoReturn:
        self._refuse()


def is_mounted(key: str) -> bool:
    """Tell whether the browser was showing the widget with this key when it asked for this run.

    A request for a run carries the value of each widget on the screen. One that the last run drew can still be
    missing, because the browser loads a widget's script only when it is first needed.
    """
    if (context := get_script_run_ctx()) is None:
        return False
    state = context.session_state._state
    return state.get_widget_id_from_key(key) in state._new_widget_state.states


def release(upload: UploadedFile) -> None:
    """Free an upload's memory. Streamlit would keep it until the visit ends, even after its uploader is gone."""
    if context := get_script_run_ctx():
        cast(MemoryUploadedFileManager, context.uploaded_file_mgr).remove_file(context.session_id, upload.file_id)


def without_error_dialogs(app: ASGIApp) -> ASGIApp:
    """Wrap the server so that Streamlit shows no dialog when the connection is lost.

    The dialog would take the focus from a visitor who is typing, so frame/banner.js reports the loss instead. Streamlit
    has no option for this, only a flag in the configuration that the browser fetches.
    """
    return _replacing(app, r".*/_stcore/host-config", '"blockErrorDialogs":false', lambda _: '"blockErrorDialogs":true')


def with_html(app: ASGIApp, html_for: Callable[[str], str]) -> ASGIApp:
    """Wrap the server so that each page's body starts with the HTML for its path. Streamlit has one file for them all.

    It is not in the head, because our styles must follow those that Streamlit adds there.
    """
    pages = r"(?!.*/(_\w+|static|media)/).*"
    # Streamlit's head asks for a font at once, which would slow its main script down. Our HTML asks for it afterwards.
    app = _replacing(app, pages, 'rel="preload"', lambda _: 'rel="tl-later"')
    return _replacing(app, pages, "<body>", lambda path: f"<body>{html_for(path)}")


@cache
def static_files() -> dict[str, Path]:
    """Return Streamlit's scripts and styles, by their addresses. Each file's name holds a hash of its content."""
    files = [*_STATIC.glob("static/js/*.js"), *_STATIC.glob("static/css/*.css")]
    return {file.relative_to(_STATIC).as_posix(): file for file in files}


def widget_script(name: str) -> str:
    """Return the address of the script that Streamlit fetches for a widget, such as "Selectbox"."""
    [address] = (address for address in static_files() if address.startswith(f"static/js/{name}."))
    return address


def first_fonts() -> list[str]:
    """Return the addresses of the fonts that every page uses: those of the text, the tokens and the icons."""
    names = ("SourceSansVF-Upright", "SourceCodeVF-Upright", "MaterialSymbols-Rounded")
    return [next(_STATIC.glob(f"static/media/{name}*.woff2")).relative_to(_STATIC).as_posix() for name in names]


@cache
def main_script() -> str:
    [address] = re.findall(r'<script type="module"[^>]* src="\./([^"]+)"', (_STATIC / "index.html").read_text("utf-8"))
    return str(address)


def _replacing(app: ASGIApp, paths: str, old: str, new: Callable[[str], str]) -> ASGIApp:
    """Wrap the server so that `old` becomes `new(path)` in its answers for the paths that match the pattern `paths`.

    This works only for answers that are small enough to be sent in one piece.
    """

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_changed(message: Message) -> None:
            if message["type"] == "http.response.start":
                del MutableHeaders(scope=message)["content-length"]
            elif body := message.get("body"):
                message["body"] = body.replace(old.encode(), new(scope["path"]).encode())
            await send(message)

        if scope["type"] == "http" and re.fullmatch(paths, scope["path"]):
            uncompressed = [header for header in scope["headers"] if header[0] != b"accept-encoding"]
            await app({**scope, "headers": uncompressed}, receive, send_changed)
        else:
            await app(scope, receive, send)

    return serve
