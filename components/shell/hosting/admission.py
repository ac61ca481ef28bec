"""Decide whom the server answers: which host names it accepts, and which sites may open its WebSockets.

One check guards both Streamlit's socket and the live channel's, so they always agree. A refused visitor is told why.
"""

from fnmatch import fnmatchcase
from html import escape
from urllib.parse import urlsplit

import streamlit as st
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from components.shell import internals
from components.shell.hosting import setup
from tokenloupe.core.serving import LOOPBACK_NAMES, host_name, variable

_OWN_NAMES = (*LOOPBACK_NAMES, "0.0.0.0")
# A tunnel can forward visitors with localhost as their Host. Then only these headers show that others are connecting.
_PROXY_HEADERS = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip")
_POLICY_VIOLATION = 1008
MISDIRECTED = 421


def only_known_names(app: ASGIApp) -> ASGIApp:
    """Wrap the server so that it refuses unknown host names, and WebSockets that another site opens."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        answer: ASGIApp = app
        if scope["type"] == "websocket":
            headers = Headers(scope=scope)
            if not _may_connect(headers.get("origin"), headers.get("host")):
                answer = WebSocketClose(_POLICY_VIOLATION)
            elif any(header in headers for header in _PROXY_HEADERS):
                setup.note_that_others_connect()
            # Remove Origin, or Streamlit would check it again and ask an outside service for this machine's address.
            scope = {**scope, "headers": [header for header in scope["headers"] if header[0] != b"origin"]}
        # A hosting service checks the server's health by IP address, so those paths accept any name.
        elif scope["type"] == "http" and not scope["path"].endswith(("/_stcore/health", "/healthz")):
            host = Headers(scope=scope).get("host")
            if not internals.is_host_allowed(host):
                answer = HTMLResponse(_refusal(host_name(host or "")), 403)
        await answer(scope, receive, send)

    return serve


async def explain_origin(request: Request) -> Response:
    """Answer a page whose socket has failed: with a page that says why if we refused it, or else with nothing.

    Behind a proxy that replaces Host, the page loads but its sockets are refused.
    """
    origin = request.query_params.get("origin", "")
    if _may_connect(origin, request.headers.get("host")):
        return Response(status_code=204)
    return HTMLResponse(_refusal(host_name(origin)), MISDIRECTED)


def _may_connect(origin: str | None, host: str | None) -> bool:
    """Tell whether a page from `origin` may open a WebSocket. Browsers let any site try, so the server must check."""
    if not internals.is_host_allowed(host):
        return False
    if origin is None or not st.get_option("server.enableCORS"):
        return True
    if "://" not in origin or not (name := host_name(origin)):
        return False
    others = [*st.get_option("server.corsAllowedOrigins"), st.get_option("browser.serverAddress")]
    # "*" lets the server have any name. It does not let every site connect.
    known = {*_OWN_NAMES, *map(host_name, [*st.get_option("server.allowedHosts"), *others])} - {"*"}
    return urlsplit(origin).netloc == host or any(fnmatchcase(name, pattern) for pattern in known)


def _refusal(name: str) -> str:
    name = escape(name[:200]) or "NAME"
    return f"""<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>Tokenloupe does not know this address</title>
<main style="font: 17px/1.5 system-ui, sans-serif; max-width: 38em; margin: 15vh auto; padding: 0 1em">
<h1 style="font-size: 1.5em">Tokenloupe does not know this address</h1>
<p>This server was reached as <b>{name}</b>. It answers only to the names that it was given, so that another website
cannot use a copy that runs on your own machine.</p>
<p>If you run this server and that name is yours, start it again with:</p>
<pre style="white-space: pre-wrap">tokenloupe --allow-host {name}</pre>
<p>Or set <code>{variable("allow_host")}</code> to that name, in the environment or in Streamlit's secrets. If you are
a visitor, send this page to whoever gave you the link.</p>
</main></html>"""
