"""A visitor without a browser: it speaks Streamlit's protocol and types into the first live box."""

import json
import time
from typing import Any

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import ClientConnection, connect

from benchmarks.harness import Server


class Visitor:
    def __init__(self, socket: ClientConnection, query: str) -> None:
        self._socket = socket
        self._request = BackMsg()
        self._request.rerun_script.query_string = query
        self._box: dict[str, Any] = {}
        self._edits = 0
        self._value_name = ""
        self.carried = b""
        """The JSON that Explore's relay was last sent."""

    @classmethod
    async def arrive(cls, server: Server, query: str) -> "Visitor":
        address = f"ws://127.0.0.1:{server.port}/_stcore/stream"
        visitor = cls(await connect(address, max_size=None, proxy=None, compression=None, ping_interval=None), query)
        await visitor._run()
        return visitor

    async def type(self, text: str) -> float:
        """Seconds from sending the edit until the last of the answer has arrived."""
        self._edits += 1
        edit = {"text": text, "number": self._edits, "revision": self._box["revision"], "session": self._box["session"]}
        self._request.rerun_script.widget_states.widgets[0].json_value = json.dumps({self._value_name: edit})
        self.carried = b""
        started = time.perf_counter()
        await self._run()
        return time.perf_counter() - started

    async def leave(self) -> None:
        await self._socket.close()

    async def _run(self) -> None:
        await self._socket.send(self._request.SerializeToString())
        while True:
            message = ForwardMsg.FromString(await self._socket.recv(decode=False))
            if message.WhichOneof("type") == "script_finished":
                return
            component = message.delta.new_element.bidi_component
            if component.component_name.endswith("relay"):
                self.carried = component.bytes
                if not self._box:
                    self._find_box(message, json.loads(component.bytes)["box_text"], "box_text/edit")
            elif component.component_name.endswith("live_text") and not self._box:
                self._find_box(message, json.loads(component.json or component.mixed.json), "edit")

    def _find_box(self, message: ForwardMsg, data: dict[str, Any], value_name: str) -> None:
        if "slot" not in data:
            self._box, self._value_name = data, value_name
            self._request.rerun_script.fragment_id = message.delta.fragment_id
            self._request.rerun_script.widget_states.widgets.add(id=message.delta.new_element.bidi_component.id)
