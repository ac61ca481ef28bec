"""The live channel's guards, against a server of our own on loopback."""

import asyncio
import json
from unittest.mock import AsyncMock, Mock
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import pytest
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed, InvalidStatus

from benchmarks.harness import streamlit_server
from benchmarks.visitor import ExploreVisitor
from components.shell.live import channel, messages
from components.shell.state import boxes, visit
from tests.support import BERT, GPT2, loaded


@pytest.fixture(scope="module")
def server():
    loaded(BERT), loaded(GPT2)
    restricted = {"TOKENLOUPE_CHECKPOINTS": json.dumps([BERT]), "TOKENLOUPE_RESTRICT": "1"}
    with streamlit_server(environment=restricted) as running:
        yield running


@pytest.fixture
def play(server):
    """Run a test's coroutine with a visitor who has just arrived."""

    async def with_visitor(scene):
        visitor = await ExploreVisitor.arrive(server)
        try:
            await asyncio.wait_for(scene(visitor), 90)
        finally:
            await visitor.leave()

    return lambda scene: asyncio.run(with_visitor(scene))


def open_channel(server, host="127.0.0.1", **options):
    """Whatever the name in the Host header, the connection goes to our own server."""
    address = f"ws://{host}:{server.port}/_stcore/stream?channel=tokenloupe"
    return connect(address, host="127.0.0.1", port=server.port, proxy=None, max_size=None, **options)


async def closing_code(socket):
    with pytest.raises(ConnectionClosed) as closed:
        while True:
            await socket.recv()
    return closed.value.rcvd.code


def said(reply):
    return [f"{one['headline']} {one['detail']}".strip() for one in reply["slots"]["findings"]["notices"]]


@pytest.mark.parametrize(
    "options",
    [
        {"origin": "http://elsewhere.invalid"},
        {"origin": "null"},
        {"origin": "http://["},
        {"host": "a.invalid"},
    ],
    ids=["another site", "a file", "malformed", "another host"],
)
def test_only_our_own_page_may_connect(server, options):
    async def scene():
        async with open_channel(server, origin=server.url):
            pass
        with pytest.raises(InvalidStatus, match="403"):
            await open_channel(server, **options)

    asyncio.run(scene())


def test_a_channel_serves_its_own_visit_only(server, play):
    async def scene(visitor):
        other = await ExploreVisitor.arrive(server)
        await visitor.type("one")
        await other.type("two")
        await visitor.channel.send(json.dumps({"number": 1, "visit": other.token, "edits": []}))
        assert "tokens" not in (await visitor.receive())["slots"]
        assert (visitor.drawn_ids(), other.drawn_ids()) == ([101, 2028, 102], [101, 2048, 102])
        await other.leave()
        async with open_channel(server) as stranger:
            await stranger.send(json.dumps({"visit": "a guess"}))
            assert await closing_code(stranger) == channel.UNKNOWN_VISIT

    play(scene)


def test_a_new_connection_takes_over_and_gets_the_current_state(server, play):
    async def scene(visitor):
        await visitor.type("one")
        async with open_channel(server) as second:
            await second.send(json.dumps({"visit": visitor.token}))
            assert json.loads(await second.recv())["slots"]["tokens"]["rows"][0]["ids"] == [101, 2028, 102]
            assert await closing_code(visitor.channel) == channel.UNKNOWN_VISIT

    play(scene)


@pytest.mark.parametrize("way", ["link", "saved"])
def test_neither_a_link_nor_a_kept_state_gets_past_restrict(server, play, way):
    async def scene(visitor):
        if way == "link":
            await visitor.channel.send(json.dumps({"number": 1, "link": {"checkpoint": GPT2, "text": "a"}}))
        else:
            visitor.channel = await open_channel(server)
            saved = {"version": 1, "states": {"Workspace": {"checkpoint": GPT2}}, "boxes": {}}
            await visitor.channel.send(json.dumps({"visit": visitor.token, "saved": saved}))
        while not (await visitor.receive())["needs_run"]:
            pass
        assert "does not offer" in str((await visitor.page.run())["tokenloupe_notices_notices"])
        await visitor.channel.send(json.dumps({"number": 2}))
        while (reply := await visitor.receive())["received"] < 2:
            assert not reply["slots"].get("tokens")
        assert not reply["slots"].get("tokens")

    play(scene)


def test_the_limits_hold(play):
    async def send(visitor, number, **update):
        await visitor.channel.send(json.dumps({"number": number, **update}))
        while (reply := await visitor.receive())["received"] < number:
            pass
        return reply

    async def scene(visitor):
        def edit(text):
            return [{"box": "text", "revision": visitor.revision, "text": text}]

        assert "limit is 1,000,000" in said(await send(visitor, 1, edits=edit("a" * 1_000_001)))[0]
        refused = await send(visitor, 2, edits=edit("a" * (boxes.MAX_CHARACTERS + 1)))
        assert refused["refused"] == ["text"] and "8,000,000" in refused["problem"]
        length = {"slot": "max_length", "name": "length", "value": [1_000_001, 1]}
        assert not (await send(visitor, 3, edits=edit("one"), values=[length]))["problem"]
        assert visitor.drawn_ids() == [101, 2028, 102]

    play(scene)


@pytest.mark.parametrize(
    ("message", "code"),
    [
        (lambda: " " * (messages.MAX_MESSAGE_CHARACTERS + 1), channel.TOO_LARGE),
        (lambda: "{not json", channel.NOT_ALLOWED),
        (lambda: "[" * 100_000, channel.NOT_ALLOWED),
        (lambda: b"bytes", channel.NOT_ALLOWED),
        (lambda: '{"number": 1, "edits": [{"box": "text", "revision": 0, "text": 7}]}', channel.NOT_ALLOWED),
    ],
    ids=["too large", "broken", "deep", "binary", "wrong type"],
)
def test_a_bad_message_closes_only_its_own_channel(server, play, message, code):
    async def scene(visitor):
        other = await ExploreVisitor.arrive(server)
        await visitor.channel.send(message())
        assert await closing_code(visitor.channel) == code
        await other.type("two")
        assert other.drawn_ids() == [101, 2048, 102]
        await other.leave()

    play(scene)


def test_a_slow_drawing_does_not_keep_the_turn(server, play):
    async def scene(visitor):
        other = await ExploreVisitor.arrive(server)
        paste = asyncio.create_task(visitor.type("a b " * 249_000))
        answered = 0
        while not paste.done():
            await other.type(f"{answered} two")
            answered += 1
        # A few can slip in while the paste is still on its way.
        assert answered > 10
        await other.leave()

    play(scene)


def test_a_visitor_who_never_waits_for_answers_is_cut_off(play):
    async def scene(visitor):
        slow = {"box": "text", "revision": visitor.revision, "text": "word " * 100_000}
        await visitor.channel.send(json.dumps({"number": 1, "edits": [slow]}))
        for number in range(channel.MAX_UNANSWERED + 1):
            await visitor.channel.send(json.dumps({"number": 2 + number}))
        assert await closing_code(visitor.channel) == channel.NOT_ALLOWED

    play(scene)


@pytest.mark.parametrize("path", ["scripts/0/shell/live/channel.py", "scripts/0/missing.js", "download/a/b"])
def test_the_routes_serve_only_scripts_and_offered_files(server, path):
    fetch = build_opener(ProxyHandler({})).open
    assert b"class Channel" in fetch(f"{server.url}/_tokenloupe/scripts/0/widgets.js").read()
    with pytest.raises(HTTPError, match="404"):
        fetch(f"{server.url}/_tokenloupe/{path}")


@pytest.mark.parametrize("kind", [KeyError, ValueError, AttributeError])
def test_a_bug_of_ours_is_logged_without_the_text_and_owned(monkeypatch, caplog, kind):
    own, text = visit.begin(), "a private text"
    socket = AsyncMock(headers={"host": "127.0.0.1"})
    socket.receive_text.side_effect = [json.dumps({"visit": own.token}), json.dumps({"number": 1})]
    monkeypatch.setattr(channel.Conversation, "take", Mock(side_effect=kind(text)))
    asyncio.run(channel.serve(socket))
    socket.close.assert_awaited_once_with(channel.OUR_FAULT)
    assert kind.__name__ in caplog.text and text not in caplog.text
