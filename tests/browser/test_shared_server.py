"""A real server and a stand-in Hub: whom the owner's token serves, and what a visitor cannot read."""

import json
import sys
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from benchmarks.harness import free_port, running
from tests.browser.support import expect_ids
from tests.canary import Canary
from tests.mock_hub import FILES, mock_hub

OWNERS, PRIVATE = "owner/named", "owner/private"


@contextmanager
def serving(folder, *flags, command=("tokenloupe", OWNERS, "--no-browser", "--port")):
    port = free_port()
    with mock_hub() as hub:
        hub.private = {OWNERS, PRIVATE}
        environment = {"HF_ENDPOINT": hub.url, "HF_HOME": str(folder), "HF_TOKEN": "made-up"}
        environment |= {"TOKENLOUPE_CHECKPOINTS": OWNERS}
        with running([sys.executable, "-m", *command, str(port), *flags], port, environment=environment) as server:
            yield hub, server.url


def test_a_public_server_refuses_the_canary(visit, tmp_path):
    canary = Canary(tmp_path / "canary")
    with serving(tmp_path, "--public") as (hub, url):
        config = json.dumps({"vocab": str(canary), "unk_token": "[UNK]"}).encode()
        hub.repositories["stranger/canary"] = FILES | {"tokenizer_config.json": config}
        page = visit(base=url, checkpoint="stranger/canary", input="ids", ids="0,1,2,3")
        expect(page.get_by_text("stranger/canary was refused")).to_be_visible()
        canary.check(page.content())
        expect_ids(visit(base=url, checkpoint="stranger/sound", text="Cat"), [2, 6, 3])


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        (["--host", "0.0.0.0"], {}),
        (["--allow-host", "class.test"], {}),
        (
            ["--server.address=0.0.0.0"],
            {"command": ("streamlit", "run", "app.py", "--server.headless=true", "--server.port")},
        ),
    ],
    ids=["host", "allow-host", "streamlit"],
)
def test_where_others_can_connect_the_token_serves_only_the_owners_checkpoints(visit, tmp_path, flags, options):
    with serving(tmp_path, *flags, **options) as (_, url):
        expect_ids(visit(base=url, text="Cat"), [2, 6, 3])
        expect(visit(base=url, checkpoint=PRIVATE).get_by_text("only what is open to everyone")).to_be_visible()


def test_on_loopback_the_token_serves_any_name_until_a_tunnel_brings_a_visitor(visit, tmp_path):
    with serving(tmp_path) as (_, url):
        expect_ids(visit(base=url, checkpoint=PRIVATE, text="Cat"), [2, 6, 3])
        tunnelled = visit("/_stcore/health", base=url)
        tunnelled.context.set_extra_http_headers({"X-Forwarded-For": "127.0.0.9"})
        tunnelled.goto(f"{url}/?checkpoint={PRIVATE}")
        expect(tunnelled.get_by_text("only what is open to everyone")).to_be_visible()
