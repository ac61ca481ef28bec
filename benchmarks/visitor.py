"""Visitors without a browser. They speak Streamlit's protocol, and Explore's also speaks the live channel's."""

import json
import time
from typing import Any, Self

import orjson
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import ClientConnection, connect

from benchmarks.harness import Server


class Page:
    """A Streamlit session."""

    def __init__(self, socket: ClientConnection, query: str) -> None:
        self.socket = socket
        self.request = BackMsg()
        self.request.rerun_script.query_string = query

    @classmethod
    async def open(cls, server: Server, query: str = "") -> Self:
        return cls(await _connect(server, "_stcore/stream"), query)

    async def run(self) -> dict[str, Any]:
        """Run the script, and return the browser components that it drew, by name."""
        await self.socket.send(self.request.SerializeToString())
        components: dict[str, Any] = {}
        while True:
            message = ForwardMsg.FromString(await self.socket.recv(decode=False))
            if message.WhichOneof("type") == "script_finished":
                return components
            component = message.delta.new_element.bidi_component
            components.setdefault(component.component_name, component)


class EchoVisitor:
    def __init__(self, page: Page) -> None:
        self._page, self._edits = page, 0

    @classmethod
    async def arrive(cls, server: Server, query: str = "") -> Self:
        page = await Page.open(server, query)
        page.request.rerun_script.widget_states.widgets.add(id=(await page.run())["echo_box"].id)
        return cls(page)

    async def type(self, text: str) -> float:
        """Seconds from sending the edit until the last of the answer has arrived."""
        self._edits += 1
        edit = {"edit": {"text": text, "number": self._edits}}
        self._page.request.rerun_script.widget_states.widgets[0].json_value = json.dumps(edit)
        started = time.perf_counter()
        await self._page.run()
        return time.perf_counter() - started

    async def leave(self) -> None:
        await self._page.socket.close()


class ExploreVisitor:
    def __init__(self, page: Page, channel: ClientConnection, token: str, revision: int) -> None:
        self.page, self.channel, self.token, self.revision = page, channel, token, revision
        self._edits = 0
        self._text: str | None = None
        self._slots: dict[str, Any] = {}

    @classmethod
    async def arrive(cls, server: Server, query: str = "") -> Self:
        page = await Page.open(server, query)
        drawn = await page.run()
        box = drawn["tokenloupe_live_text_live_text"]
        data = json.loads(box.json or box.mixed.json)
        visitor = cls(page, await _connect(server, "_tokenloupe/live"), data["visit"], data["revision"])
        await visitor.channel.send(json.dumps({"visit": visitor.token}))
        await visitor.receive()
        return visitor

    async def type(self, text: str) -> float:
        """Seconds from sending the edit until its answer has arrived."""
        self._edits += 1
        edit = {"box": "text", "revision": self.revision, **_edit(self._text, text)}
        self._text, message = text, json.dumps({"number": self._edits, "edits": [edit]})
        started = time.perf_counter()
        await self.channel.send(message)
        while (await self.receive())["received"] < self._edits:
            pass
        return time.perf_counter() - started

    async def receive(self) -> Any:
        reply = orjson.loads(await self.channel.recv(decode=False))
        self._slots |= reply["slots"]
        return reply

    def drawn_ids(self) -> list[int]:
        """What the model receives, as far as the view has it."""
        rows = (self._slots.get("tokens") or {}).get("rows", [])
        tokens = [(row, index) for row in rows for index, at in enumerate(row["positions"]) if at is not None]
        return [row["ids"][index] for row, index in tokens for _ in range(row["folds"].get(str(index), 1))]

    async def leave(self) -> None:
        await self.channel.close()
        await self.page.socket.close()


def _edit(before: str | None, after: str) -> dict[str, Any]:
    """As the browser sends it, for a change in the first word."""
    if before is None or before.partition(" ")[2] != after.partition(" ")[2]:
        return {"text": after}
    return {"start": 0, "end": len(before.partition(" ")[0]), "text": after.partition(" ")[0]}


async def _connect(server: Server, path: str) -> ClientConnection:
    address = f"ws://127.0.0.1:{server.port}/{path}"
    return await connect(address, max_size=None, proxy=None, compression=None, ping_interval=None, open_timeout=60)
