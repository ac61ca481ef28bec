"""Serve the page's scripts and styles compressed, each compressed only once.

Streamlit sends its own files as they are, because it would have to compress them for every request. Its main script is
over four times as large that way, and a class fetches it all at the same moment.
"""

import asyncio
from collections.abc import Callable
from functools import cache, partial

import pyarrow as pa
from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from components.shell import internals
from components.shell.live import scripts

_HEADERS = {"Vary": "Accept-Encoding", "Cache-Control": scripts.CACHE_FOR_EVER}
# Brotli's files are a seventh smaller, but browsers take them only over HTTPS or from their own machine.
CODECS = {"br": "brotli", "gzip": "gzip"}
_LEVEL = 9
_compressed: dict[tuple[str, str], bytes] = {}


def compressed_files(app: ASGIApp, base_path: str) -> ASGIApp:
    """Wrap the server so that it answers for these files itself, to any browser that takes them compressed."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path", "").removeprefix(f"{base_path}/")
        is_ours = scope.get("method") == "GET" and path in _readers()
        taken = Headers(scope=scope).get("accept-encoding", "").replace(" ", "").split(",") if is_ours else []
        answer: ASGIApp = app
        if coding := next((coding for coding in CODECS if coding in taken), None):
            content = _compressed.get((path, coding)) or await asyncio.to_thread(compress, path, coding)
            answer = Response(content, 200, {**_HEADERS, "Content-Encoding": coding}, scripts.media_type(path))
        await answer(scope, receive, send)

    return serve


def compress(path: str, coding: str) -> bytes:
    if (path, coding) not in _compressed:
        _compressed[path, coding] = pa.Codec(CODECS[coding], _LEVEL).compress(_readers()[path](), asbytes=True)
    return _compressed[path, coding]


@cache
def _readers() -> dict[str, Callable[[], bytes]]:
    """For each file's address, which changes whenever its content does, a function that reads it."""
    ours = {scripts.served_at(name): partial(bytes, content) for name, content in scripts.contents().items()}
    return {**ours, **{path: file.read_bytes for path, file in internals.static_files().items()}}
