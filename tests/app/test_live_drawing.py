"""A live drawing that calls Streamlit fails, and says why."""

import asyncio
import json
import threading
from unittest.mock import AsyncMock

import pytest
import streamlit as st
from starlette.websockets import WebSocketDisconnect
from streamlit.testing.v1 import AppTest

from components.shell import live
from components.shell.live import channel
from components.shell.live.forecast import Forecast
from components.shell.state import visit

CALLS = {
    "element": lambda: st.markdown("a"),
    "write": lambda: st.write("a"),
    "widget": lambda: st.button("a"),
    "container": lambda: st.container(),
    "columns": lambda: st.columns(2),
    "empty": lambda: st.empty(),
    "sidebar": lambda: st.sidebar.text_input("a"),
    "spinner": lambda: st.spinner("a").__enter__(),
    "toast": lambda: st.toast("a"),
    "rerun": lambda: st.rerun(),
    "session state": lambda: st.session_state.get("a"),
    "address": lambda: st.query_params.get("a"),
}


def visit_that_draws(function):
    own = visit.begin()
    own.drawers = {"page": function}
    return own


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_each_kind_of_call_is_refused(call):
    with pytest.raises(live.StreamlitInLiveDrawingError, match="Use a widget from components/widgets"):
        live.draw(visit_that_draws(call))


@pytest.mark.parametrize("on_the_loop", [True, False], ids=["on the event loop", "in a thread"])
def test_the_channel_reports_it_and_logs_the_reason(on_the_loop, monkeypatch, caplog):
    threads, socket = [], AsyncMock()

    def draw():
        threads.append(threading.current_thread())
        st.markdown("a private text")

    async def receive():
        if socket.receive_text.await_count == 1:
            return json.dumps({"visit": own.token})
        while not socket.send_bytes.await_count:
            await asyncio.sleep(0.001)
        raise WebSocketDisconnect

    own, socket.receive_text.side_effect = visit_that_draws(draw), receive
    monkeypatch.setattr(Forecast, "is_quick", lambda _: on_the_loop)
    asyncio.run(asyncio.wait_for(channel.serve(socket), 30))
    assert [thread is threading.current_thread() for thread in threads] == [on_the_loop]
    assert "The fault is ours" in json.loads(socket.send_bytes.await_args.args[0])["problem"]
    assert "A live drawing called Streamlit" in caplog.text and ", in draw\n" in caplog.text


def test_another_thread_may_use_streamlit_meanwhile():
    def page():
        import streamlit as st

        st.text("shown")

    app = AppTest.from_function(page, default_timeout=30)

    def draw():
        other = threading.Thread(target=app.run)
        other.start()
        other.join()

    live.draw(visit_that_draws(draw))
    assert [text.value for text in app.text] == ["shown"]


def test_inside_a_run_it_is_refused_too_and_the_run_goes_on():
    def page():
        import pytest
        import streamlit as st

        from components.shell import live
        from components.shell.state import visit

        own, container, placeholder = visit.current(), st.container(), st.empty()
        for call in (st.text, st.checkbox, container.text, container.button, container.expander, placeholder.text):
            own.drawers = {"page": lambda call=call: call("inside")}
            with pytest.raises(live.StreamlitInLiveDrawingError):
                live.draw(own)
        container.text("after")

    app = AppTest.from_function(page, default_timeout=30).run()
    assert not app.exception
    assert [text.value for text in app.text] == ["after"]
