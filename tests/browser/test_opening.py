"""What a page fetches as it opens, and what a click makes the server do."""

import json
import re
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import streamlit
from playwright.sync_api import expect

from benchmarks.harness import free_port
from components.shell import internals
from components.shell.hosting import opening
from components.shell.live import scripts
from tests.browser.proxies import WEBSOCKETS, nginx
from tests.browser.support import box, expect_ids, open_tab, token, wait_for_rest
from tests.support import GPT2


def blank(visit):
    return visit("", base="about:blank")


@pytest.fixture(scope="module")
def plain_host(server, tmp_path_factory):
    """A host that serves its own copy of Streamlit's HTML, without what we add to it, and passes the rest on."""
    port, static = free_port(), Path(streamlit.__file__).with_name("static")
    pages = f"location ~ ^/[a-z]*$ {{ root {static}; try_files /index.html =404; }}"
    rest = f"location / {{ proxy_pass {server.url}; proxy_set_header Host $http_host; {WEBSOCKETS} }}"
    with nginx(f"server {{ listen 127.0.0.1:{port}; {pages} {rest} }}", port, tmp_path_factory.mktemp("host")) as host:
        yield host.url


# Dataset is left out: the scripts of its chart are too large to fetch before its figures.
@pytest.mark.parametrize("path", ["/", "/learn", "/batch", "/compare", "/tokenizer", "/build"])
def test_our_html_names_just_the_scripts_that_the_page_would_ask_for(visit, plain_host, path):
    page, fetched = blank(visit), set()
    page.on("request", lambda request: fetched.add(urlsplit(request.url).path[1:]))
    page.goto(plain_host + path)
    expect(page.locator(".tl-token, table").first).to_be_visible()
    wait_for_rest(page)
    expect(page.get_by_test_id("stSkeleton")).to_have_count(0)
    named = set(re.findall(r'href="([^"]+\.js)"', opening.html_for(path)))
    fetched.discard(internals.widget_script("Spinner"))  # Only a checkpoint's first visitor waits for it.
    assert named == {address for address in fetched if address.endswith(".js")}


def test_the_app_works_without_our_html(visit, plain_host):
    page = visit(base=plain_host)
    box(page).fill("tea")
    expect_ids(page, [101, 5572, 102])
    expect(page.locator(".tl-panel").first).to_have_css("display", "grid")


@pytest.mark.journey
def test_each_socket_is_opened_once_and_streamlit_takes_the_early_one(visit, server):
    page, sockets = blank(visit), []
    page.on("websocket", lambda socket: sockets.append(urlsplit(socket.url).query))
    held = []
    page.route(f"**/{internals.main_script()}", lambda route: held.append(route))
    with page.expect_websocket(lambda socket: socket.url.endswith("/stream")):
        page.goto(f"{server.url}/?text=tea", wait_until="commit")
    held[0].continue_()
    expect_ids(page, [101, 5572, 102])
    assert sorted(sockets) == ["", scripts.CHANNEL_QUERY]


def test_every_module_of_the_joined_script_loads(visit):
    page, source = visit(), scripts.contents()[scripts.SCRIPT].decode()
    expect(token(page, 101)).to_be_visible()
    # Node.js would refuse an import that names nothing. In the joined script it would be undefined, so look for that.
    imports = re.findall(r'const \{([\w\s,]*)\} = \$load\("([^"]+)"\)', source)
    wanted = [(module, name) for names, module in imports for name in re.findall(r"\w+", names)]
    check = f"Object.keys($modules).forEach($load); return {json.dumps(wanted)}.filter(([m, n]) => !(n in $load(m)))"
    body = source.replace("export default (mounted)", "void function () {}, (mounted)")
    body = body.replace("import.meta.url", "location.href")
    assert len(wanted) > 100 and page.evaluate(f"async () => {{ {body}; {check} }}") == []


def test_a_closed_tab_is_no_longer_drawn(visit, server):
    page, replies = blank(visit), []

    def record(socket):
        if socket.url.endswith(scripts.CHANNEL_QUERY):
            socket.on("framereceived", lambda frame: replies.append(json.loads(frame)["slots"]))

    page.on("websocket", record)
    page.goto(f"{server.url}/?text=tea")
    expect(open_tab(page, "Code")).to_contain_text("tea")
    expect(open_tab(page, "Pipeline")).to_contain_text("tea")
    wait_for_rest(page)
    box(page).fill("coffee")
    expect(page.get_by_role("tabpanel")).to_contain_text("coffee")
    assert "coffee" in str(replies) and not any("coffee" in str(slots.get("code")) for slots in replies)
    assert any("tea" in str(slots.get("code")) for slots in replies)


def test_the_one_setting_that_needs_another_tokenizer_gets_it(visit):
    page = visit(checkpoint=GPT2, text="tea")
    expect_ids(page, [660, 64])
    page.get_by_text("More settings").click()
    page.get_by_text("Add prefix space").click()
    expect_ids(page, [8887])
