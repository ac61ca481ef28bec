"""A stand-in for the Hugging Face Hub on loopback, which can be pushed to, and told to misbehave.

Every repository has `hub.files`, unless `hub.repositories` has its own. The commit is a hash of the files.
"""

import hashlib
import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest.mock import patch

FILES = {
    "config.json": b'{"model_type": "bert"}',
    "tokenizer_config.json": b'{"do_lower_case": false}',
    "vocab.txt": b"[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\ncat\nCat\ndog\nDog\n",
    "model.safetensors": b"weights",
    "classifier.model": b"weights",
    "tokenization_custom.py": b"raise SystemExit",
}
_PATH = re.compile(r"/(api/models/)?([^/]+/[^/?]+)(?:/(?:resolve|revision)/([^/?]+))?/?([^?]*)")
_LONG_WAIT = {"RateLimit": '"resolvers";r=0;t=200', "Retry-After": "200"}


def commit_of(files):
    return hashlib.sha1(repr(sorted(files.items())).encode()).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub = self.server
        hub.requests.append(self.path)
        hub.tokens.add(token := self.headers.get("Authorization"))
        if "/tree/" in self.path:  # transformers looks there for further templates.
            return self.answer(200, b"[]")
        if not (match := _PATH.match(self.path)):
            return self.answer(404, b"{}")
        is_listing, repository, revision, name = match.groups()
        latest = hub.repositories.get(repository, hub.files)
        hub.history[commit_of(latest)] = dict(latest)
        files = hub.history.get(revision, latest)
        commit, request = commit_of(files), "listing" if is_listing else f"{self.command} {name}"
        if hub.fault == "slow":
            hub.closing.wait(30)
        elif hub.fault in ("GatedRepo", "RepoNotFound", "RevisionNotFound"):
            self.answer(404 if hub.fault.endswith("Found") else 401, b"{}", {"X-Error-Code": hub.fault})
        elif not token and repository in hub.private:
            self.answer(401, b"{}", {"X-Error-Code": "RepoNotFound"})
        elif not token and repository in hub.gated and not is_listing:
            self.answer(401, b"{}", {"X-Error-Code": "GatedRepo"})
        elif hub.fault == "login page":
            self.answer(200, b"<html>")
        elif hub.fault == "down" or request in hub.fails_once:
            hub.fails_once.discard(request)
            self.answer(503, b"{}")
        elif hub.fault in (429, f"limit {request}"):
            self.answer(429, b"{}", _LONG_WAIT)
        elif hub.fault in (403, f"forbid {name}"):
            self.answer(403, b"{}")
        elif is_listing:
            siblings = [{"rfilename": file, "size": len(content)} for file, content in files.items()]
            self.answer(200, json.dumps({"id": repository, "sha": commit, "siblings": siblings}).encode())
        elif hub.fault == f"break {name}" and self.command == "GET":
            self.answer(400, b"{}")
        elif name in hub.on_xet:
            content = files[name]
            headers = {
                "X-Linked-ETag": f'"{hashlib.sha256(content).hexdigest()}"',
                "X-Xet-Hash": hashlib.sha256(b"xet" + content).hexdigest(),
                "X-Xet-Refresh-Route": f"{hub.url}/api/xet",
            }
            self.answer(200, content, headers | {"X-Repo-Commit": commit})
        elif content := files.get(name):
            etag = hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()
            self.answer(200, content, {"ETag": f'"{etag}"', "X-Repo-Commit": commit})
        elif hub.fault == "bare 404":
            self.answer(404, b"{}")
        else:
            self.answer(404, b"{}", {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit})
        return None

    do_HEAD = do_GET

    def answer(self, status, body, headers=None):
        self.send_response(status)
        for name, value in {"Content-Length": str(len(body)), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def mock_hub():
    # transformers keeps its first client, which must not outlive the address that it was made with.
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), Handler) as hub,
        patch("transformers.utils.hub._hf_api", None, create=True),
    ):
        hub.fault, hub.fails_once, hub.closing = None, set(), threading.Event()
        hub.files, hub.repositories, hub.history, hub.on_xet = dict(FILES), {}, {}, set()
        hub.private, hub.gated = set(), set()
        hub.requests, hub.tokens = [], set()
        hub.url = f"http://127.0.0.1:{hub.server_port}"
        threading.Thread(target=hub.serve_forever, args=(0.02,), daemon=True).start()
        yield hub
        hub.closing.set()
        hub.shutdown()
