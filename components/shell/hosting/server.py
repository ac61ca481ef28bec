"""What the app adds to Streamlit's server: routes, middleware, and loading the first checkpoints at the start."""

import re
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from urllib.parse import quote

import streamlit as st
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import BaseRoute, Route
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocket

from components.shell import internals
from components.shell.hosting import admission, compression, opening
from components.shell.live import channel, scripts
from components.shell.resources import tokenizer_store
from components.shell.state import visit
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.failures import report_failure
from tokenloupe.encoding import encode
from tokenloupe.encoding.chat.worker import warm_up as start_template_worker
from tokenloupe.findings import find


def routes() -> list[BaseRoute]:
    root = f"{_base_path()}/{scripts.PREFIX}"
    return [
        Route(f"{root}/admission", admission.explain_origin),
        Route(f"{root}/scripts/{{version}}/{{path:path}}", scripts.serve),
        Route(f"{root}/download/{{visit}}/{{token}}", _download),
    ]


def middleware() -> list[Middleware]:
    return [
        Middleware(admission.only_known_names),
        Middleware(_with_live_channel),
        Middleware(compression.compressed_files, _base_path()),
        Middleware(_without_final_slash),
        Middleware(internals.without_error_dialogs),
        Middleware(internals.with_html, opening.html_for),
    ]


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    internals.leave_logging_to_us()
    threading.Thread(target=_warm_up, daemon=True).start()
    threading.Thread(target=_compress_ahead, daemon=True).start()
    yield


def on_script_error(error: Exception) -> bool:
    """Log and show a failure in a widget's callback. Callbacks run before the page, so the page cannot catch it."""
    st.error(str(report_failure(error)))
    return True


def _base_path() -> str:
    return f"/{st.get_option('server.baseUrlPath').strip('/')}".rstrip("/")


def _with_live_channel(app: ASGIApp) -> ASGIApp:
    """Take the sockets that ask for the live channel, before Streamlit takes them for its own."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket" and scripts.CHANNEL_QUERY.encode() in scope["query_string"].split(b"&"):
            await channel.serve(WebSocket(scope, receive, send))
        else:
            await app(scope, receive, send)

    return serve


def _without_final_slash(app: ASGIApp) -> ASGIApp:
    """Redirect /batch/ to /batch, because a page finds its scripts relative to its own address.

    The new address is relative, because a proxy may have taken a prefix off the one that we see.
    """

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        page = scope["type"] == "http" and re.fullmatch(r"/(\w+)/", scope["path"].removeprefix(_base_path()))
        query = f"?{scope['query_string'].decode('latin-1')}" if page and scope["query_string"] else ""
        await (RedirectResponse(f"../{page[1]}{query}") if page else app)(scope, receive, send)

    return serve


def _compress_ahead() -> None:
    for file in opening.files_of_every_page():
        for coding in compression.CODECS:
            compression.compress(file, coding)


def _warm_up() -> None:
    for name in tokenizer_store.wanted_at_start():
        with suppress(TokenloupeError):  # The first visitor meets the same failure, and is told about it.
            tokenizer = tokenizer_store.load(name)
            find(encode(tokenizer, "Warm up"))
            if tokenizer.chat_template:
                start_template_worker()


async def _download(request: Request) -> Response:
    """Serve the file that a visitor's download button made, once, and then free its memory."""
    own = visit.find(request.path_params["visit"])
    if own is None or (file := own.download) is None or file.token != request.path_params["token"]:
        return Response("This download has been used. Click its button again.", 404, media_type="text/plain")
    own.download = None
    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(file.name, safe='', errors='replace')}",
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "no-store",
    }
    return Response(file.content, media_type=file.mime, headers=headers)
