"""Visitors without a browser. They speak Streamlit's protocol, and the app's also speak the live channel's."""

import json
import time
from typing import Any, Self

import orjson
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import ClientConnection, connect

from benchmarks.harness import Server
from components.shell.live.scripts import CHANNEL_ADDRESS


class Page:
    """A Streamlit session."""

    def __init__(self, socket: ClientConnection, query: str, name: str) -> None:
        self.socket = socket
        self.request = BackMsg()
        self.request.rerun_script.page_name = name
        self.request.rerun_script.query_string = query

    @classmethod
    async def open(cls, server: Server, query: str = "", name: str = "") -> Self:
        return cls(await _connect(server, "_stcore/stream"), query, name)

    async def run(self) -> dict[str, Any]:
        """Run the script, and return the browser components that it drew, by name."""
        await self.socket.send(self.request.SerializeToString())
        components: dict[str, Any] = {}
        while True:
            message = ForwardMsg.FromString(await self.socket.recv(decode=False))
            if message.WhichOneof("type") == "script_finished":
                return components
            if message.delta.new_element.HasField("exception"):
                raise RuntimeError(message.delta.new_element.exception.message)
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
    PAGE = ""

    def __init__(self, page: Page, channel: ClientConnection, box: dict[str, Any]) -> None:
        self.page, self.channel, self.token, self.revision = page, channel, box["visit"], box["revision"]
        self.slots: dict[str, Any] = {}
        self._box, self._updates = box["key"], 0
        self._text: str | None = None

    @classmethod
    async def arrive(cls, server: Server, query: str = "") -> Self:
        page = await Page.open(server, query, cls.PAGE)
        box = (await page.run())["tokenloupe_live_text_live_text"]
        visitor = cls(page, await _connect(server, CHANNEL_ADDRESS), json.loads(box.json or box.mixed.json))
        await visitor.channel.send(json.dumps({"visit": visitor.token}))
        await visitor.receive()
        return visitor

    async def type(self, text: str) -> float:
        """Seconds from sending an edit of the page's first box until its answer has arrived."""
        edit = {"box": self._box, "revision": self.revision, **_edit(self._text, text)}
        self._text = text
        return await self._update(edits=[edit])

    async def _update(self, **parts: object) -> float:
        self._updates += 1
        message, started = json.dumps({"number": self._updates, **parts}), time.perf_counter()
        await self.channel.send(message)
        while (await self.receive())["received"] < self._updates:
            pass
        return time.perf_counter() - started

    async def receive(self) -> Any:
        reply = orjson.loads(await self.channel.recv(decode=False))
        self.slots |= reply["slots"]
        return reply

    async def wait_for_model(self, slot: str) -> None:
        """Wait until a slot has the model's answer to what was typed last."""
        while (self.slots.get(slot) or {}).get("isOutdated", True):
            await self.receive()

    def drawn_ids(self, slot: str = "tokens") -> list[int]:
        """What the model receives, as far as the view has it."""
        rows = (self.slots.get(slot) or {}).get("rows", [])
        tokens = [(row, index) for row in rows for index, at in enumerate(row["positions"]) if at is not None]
        return [row["ids"][index] for row, index in tokens for _ in range(row["folds"].get(str(index), 1))]

    async def leave(self) -> None:
        await self.channel.close()
        await self.page.socket.close()


class LearnVisitor(ExploreVisitor):
    PAGE = "learn"

    @classmethod
    async def arrive(cls, server: Server, query: str = "") -> Self:
        visitor = await super().arrive(server, query)
        # As a browser does, say what progress it has kept.
        await visitor._send("progress", "report", json.dumps({"entries": [], "applied": None, "isUnkept": False}))
        return visitor

    def exhibits(self) -> int:
        """A hash of all that the exhibits show."""
        shown = {key: data for key, data in self.slots.items() if key.startswith("exhibit_") and data}
        return hash(orjson.dumps(shown, option=orjson.OPT_SORT_KEYS))

    async def answer(self, fingerprint: str, given: str) -> tuple[float, str]:
        """Give an answer and press Check. Returns the seconds until the feedback has arrived, and its tone."""
        slot = next(key for key in self.slots if key.endswith(fingerprint))
        await self._send(slot, "draft", given)
        return await self._send(slot, "checked", given), self.slots[slot]["tone"]

    async def _send(self, slot: str, name: str, value: str) -> float:
        return await self._update(values=[{"slot": slot, "name": name, "value": value}])


class RoutingVisitor(LearnVisitor):
    """A student in a lesson's routing exhibit."""

    async def predict(self, server: Server, exhibit: str) -> None:
        """Come back as a tab does that has made its prediction and flipped the switch, and then type in the ticket."""
        choices = {"LearnState": {"exhibits": {exhibit: {"prediction": "same", "is_mistake_made": True}}}}
        await self.channel.close()
        self.channel, self._box, self._updates = await _connect(server, CHANNEL_ADDRESS), f"{exhibit}_text", 0
        saved = {"version": 1, "states": choices, "boxes": {}}
        await self.channel.send(json.dumps({"visit": self.token, "saved": saved}))
        await self.receive()
        await self.page.run()
        await self.wait_for_model(f"{exhibit}_teams")


def _edit(before: str | None, after: str) -> dict[str, Any]:
    """As the browser sends it, for a change in the first word."""
    if before is None or before.partition(" ")[2] != after.partition(" ")[2]:
        return {"text": after}
    return {"start": 0, "end": len(before.partition(" ")[0]), "text": after.partition(" ")[0]}


async def _connect(server: Server, path: str) -> ClientConnection:
    address = f"ws://127.0.0.1:{server.port}/{path}"
    return await connect(address, max_size=None, proxy=None, compression=None, ping_interval=None, open_timeout=60)
