"""Drive the app with AppTest, which cannot run browser components but can read what they were sent."""

import json

from streamlit.testing.v1 import AppTest

from tests.support import ROOT


def open_page(page="explore", **link):
    """Run a page, as if opened from a link with these parameters."""
    app = AppTest.from_file(str(ROOT / "app.py"), default_timeout=120)
    app.query_params.update({name: str(value) for name, value in link.items()})
    if page != "explore":
        app.switch_page(f"pages/{page}.py")
    return run(app)


def run(app):
    app.run()
    assert not app.exception, app.exception[0].stack_trace
    return app


def sent_to(app, component):
    """The data of every mounted instance of a component, by its module's name."""
    protos = [element.proto for element in app.get("bidi_component")]
    carried = next((json.loads(proto.bytes) for proto in protos if proto.component_name.endswith("relay")), {})
    own = [json.loads(proto.json or proto.mixed.json) for proto in protos if proto.component_name.endswith(component)]
    return [found for data in own if (found := carried.get(data["slot"]) if "slot" in data else data)]


def notices(app):
    """The text of every error, finding and note."""
    return [f"{one['headline']} {one['detail']}" for data in sent_to(app, "notices") for one in data["notices"]]


def drawn_ids(app):
    """The IDs that the model receives, in the first token view."""
    rows = sent_to(app, "token_view")[0]["rows"]
    return [i for row in rows for i, position in zip(row["ids"], row["positions"], strict=True) if position is not None]


def type_text(app, text, key="text"):
    """Put text into a `live_text` box, and run again."""
    app.session_state["boxes"][key].text = text
    return run(app)
