"""What internals.py takes from Streamlit, against a real server.

Each of these could stop working without an error in a new version of Streamlit, so the tests look at the effects.
"""

import gzip
import json
import sys
from contextlib import closing
from http.client import HTTPConnection
from http.cookies import SimpleCookie
from pathlib import Path

import pyarrow as pa
import pytest
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

from benchmarks.harness import free_port, running
from components.shell import internals
from components.shell.hosting import opening, setup


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    return tmp_path_factory.mktemp("server") / "log"


@pytest.fixture(scope="module")
def server(log):
    port, script = free_port(), Path(__file__).with_name("internals_app.py")
    start = f"import os, streamlit.web.cli as cli; os.dup2(os.open({str(log)!r}, os.O_CREAT | os.O_WRONLY), 2)"
    command = [sys.executable, "-c", f"{start}; cli.main()", "run", str(script), f"--server.port={port}"]
    options = {"TOKENLOUPE_PUBLIC": "1", "TOKENLOUPE_FRAMED": "1", "TOKENLOUPE_ALLOW_HOST": "ours.test"}
    with running([*command, "--server.headless=true"], port, environment=options) as started:
        yield started


def ask(server, path, method="GET", body=None, **headers):
    """Send a request that accepts compression, as a browser's does. The answer's text is in `text`."""
    with closing(HTTPConnection("127.0.0.1", server.port, timeout=60)) as connection:
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request(method, path, body, {"Accept-Encoding": "gzip", **named})
        answer = connection.getresponse()
        answer.text = answer.read().decode(errors="replace")
        return answer


class Tab:
    """A browser's side of one Streamlit session."""

    def __init__(self, socket):
        self.socket, self.session, self.elements = socket, None, {}

    def run(self, *widgets, query=""):
        """Run the page with these widgets' values, and return its texts."""
        request = BackMsg(rerun_script={"query_string": query, "widget_states": {"widgets": widgets}})
        self.socket.send(request.SerializeToString())
        texts = []
        while not (message := ForwardMsg.FromString(self.socket.recv(60))).HasField("script_finished"):
            self.session = self.session or message.new_session.initialize.session_id
            if kind := message.delta.new_element.WhichOneof("type"):
                element = self.elements[kind] = getattr(message.delta.new_element, kind)
                texts += [element.body] if kind in ("text", "alert") else []
        return texts


@pytest.fixture
def tab(server):
    with connect(f"ws://127.0.0.1:{server.port}/_stcore/stream", proxy=None) as socket:
        opened = Tab(socket)
        opened.run()
        yield opened


@pytest.mark.slow
def test_an_upload_leaves_streamlits_memory_once_it_is_taken(server, tab):
    token = SimpleCookie(ask(server, "/_stcore/health").getheader("Set-Cookie").split(";")[0])["_streamlit_xsrf"].value
    form = '--x\r\nContent-Disposition: form-data; name="file"; filename="a.txt"\r\n\r\nUploaded\r\n--x--\r\n'
    headers = {"Cookie": f"_streamlit_xsrf={token}", "X-Xsrftoken": token}
    path = f"/_stcore/upload_file/{tab.session}/one"
    assert ask(server, path, "PUT", form, Content_Type="multipart/form-data; boundary=x", **headers).status == 204
    tab.run()
    assert tab.elements["markdown"].body == "Files held: 1"
    files = {"uploaded_file_info": [{"file_id": "one", "name": "a.txt"}]}
    assert "Uploaded" in tab.run({"id": tab.elements["file_uploader"].id, "file_uploader_state_value": files})
    assert tab.elements["markdown"].body == "Files held: 0"


def test_a_widget_is_mounted_only_while_the_browser_reports_it(tab):
    assert tab.run() == ["Mounted: False"]
    assert tab.run({"id": tab.elements["checkbox"].id, "bool_value": False}) == ["Mounted: True"]
    assert tab.run() == ["Mounted: False"]


def test_an_uncaught_failure_is_logged_without_its_message(tab, log):
    texts = tab.run({"id": tab.elements["button"].id, "trigger_value": True}, query="text=private-words")
    assert "The fault is ours" in texts[0]
    assert "ValueError" in log.read_text() and "private-words" not in log.read_text()


def test_streamlits_error_dialogs_are_turned_off(server):
    assert json.loads(ask(server, "/_stcore/host-config").text)["blockErrorDialogs"] is True


@pytest.mark.parametrize("path", ["/", "/batch"])
def test_each_page_gets_our_html(server, path):
    assert ask(server, path).text.count(f"<body>{opening.html_for(path)}") == 1


def test_the_options_that_we_set_take_effect(server, tab):
    cookie = ask(server, "/_stcore/health").getheader("Set-Cookie").lower()
    assert "samesite=none" in cookie and "partitioned" in cookie
    assert [ask(server, "/", Host=name).status for name in ("ours.test", "other.test")] == [200, 403]
    assert tab.elements["file_uploader"].max_upload_size_mb == setup.PUBLIC_UPLOAD_MEGABYTES


def test_an_option_that_streamlit_lacks_is_an_error():
    with pytest.raises(RuntimeError, match="noSuchOption"):
        internals.set_option("server.noSuchOption", True)


@pytest.mark.parametrize(("taken", "coding"), [("gzip, deflate, br", "br"), ("gzip", "gzip"), ("identity", None)])
def test_streamlits_script_comes_whole_in_a_coding_that_the_browser_takes(server, taken, coding):
    address = internals.main_script()
    with closing(HTTPConnection("127.0.0.1", server.port, timeout=60)) as connection:
        connection.request("GET", f"/{address}", headers={"Accept-Encoding": taken})
        answer = connection.getresponse()
        content, original = answer.read(), internals.static_files()[address].read_bytes()
    assert answer.getheader("Content-Encoding") == coding
    unpack = {"gzip": gzip.decompress, "br": lambda packed: pa.decompress(packed, len(original), "brotli"), None: bytes}
    assert bytes(unpack[coding](content)) == original and (len(content) < len(original) / 4) == bool(coding)
