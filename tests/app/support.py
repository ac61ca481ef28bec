"""Drive the app with AppTest, which cannot run browser components but can read what they were sent."""

import json

from streamlit.runtime.pages_manager import PagesManager
from streamlit.testing.v1 import AppTest

from components.shell import live
from components.shell.live.conversation import Conversation
from components.shell.live.json_bytes import to_json_object
from components.shell.live.messages import Hello, Update
from components.shell.state import FORMAT_VERSION, to_saved, visit
from tests.support import ROOT

# A server that runs st.App ignores the legacy handling of pages/, but AppTest would run a page without app.py.
PagesManager.is_pages_directory_enabled = False


def open_page(page="explore", **link):
    """Run a page, as if opened from a link with these parameters."""
    app = AppTest.from_file(str(ROOT / "app.py"), default_timeout=120)
    app.query_params.update({name: str(value) for name, value in link.items()})
    if page != "explore":
        app.switch_page(f"pages/{page}.py")
    return run(app)


def run(app):
    app.run()
    assert not any("fault is ours" in str(one.proto) for one in app.get("bidi_component"))
    assert not app.exception, app.exception[0].stack_trace
    return app


def sent_to(app, component):
    """The data of every mounted instance of a component, by its module's name."""
    protos = [element.proto for element in app.get("bidi_component")]
    slots = slots_of(app)
    mounted = []
    for proto in protos:
        data = json.loads(proto.json or proto.mixed.json)
        data = slots.get(data["slot"]) if "slot" in data else data
        mounted.append((proto.component_name, data))
        if data and proto.component_name.endswith("panel"):
            mounted += [
                (script.removesuffix(".js").replace("/", "_"), slots.get(key)) for key, script in data["widgets"]
            ]
    return [data for name, data in mounted if data and name.endswith(component)]


def slots_of(app):
    """What the live channel would send."""
    slots = to_json_object(live.draw(visit_of(app)).slots).decode()
    assert "fault is ours" not in slots
    return json.loads(slots)


def plain_text(nodes):
    """The words of the Markdown that a widget was sent."""
    return "".join(node if isinstance(node, str) else plain_text(node[2:]) for node in nodes)


def prose(app):
    """All the text on the page, apart from notices."""
    fixed = [element.value for element in [*app.markdown, *app.caption, *app.text]]
    return " ".join(fixed + [plain_text(data["nodes"]) for data in sent_to(app, "paragraph")])


def code_blocks(app):
    """The text of every block of code that follows the keyboard."""
    return ["".join(text for _, text in data["parts"]) for data in sent_to(app, "code_block")]


def tables_of(app):
    """Every table on the page."""
    return [table for data in sent_to(app, "table") for table in data["tables"]]


def columns_of(app, which=0):
    """The values of a table on the page, by the name of their column."""
    table = tables_of(app)[which]
    return {name: [row[column] for row in table["rows"]] for column, name in enumerate(table["header"])}


def visit_of(app):
    return app.session_state["visit"]


def state_of(app, kind):
    """The visitor's state object of this class."""
    with visit.serving(visit_of(app)):
        return kind.current()


def reloaded(app, page="explore", **link):
    """A new visit that was handed what the browser keeps of this one."""
    old, new = visit_of(app), AppTest.from_file(str(ROOT / "app.py"), default_timeout=120)
    new.query_params.update({name: str(value) for name, value in link.items()})
    run(new)
    texts = {key: box.text for key, box in old.boxes.all().items()}
    saved = {"version": FORMAT_VERSION, "states": json.loads(json.dumps(to_saved(old)))}
    Conversation(visit_of(new), Hello(visit=visit_of(new).token, saved={**saved, "boxes": texts}))
    return run(new if page == "explore" else new.switch_page(f"pages/{page}.py"))


def downloaded(app, label):
    """Click a download button, and return the file's bytes."""
    next(button for button in app.button if button.label == label).click()
    return visit_of(run(app)).download.content


def notices(app):
    """The text of every error, finding and note."""
    return [f"{one['headline']} {one['detail']}" for data in sent_to(app, "notices") for one in data["notices"]]


def findings(app):
    """The findings on the page, by code."""
    return {one["code"]: one for data in sent_to(app, "notices") for one in data["notices"] if one["code"]}


def act(app, slot, name, value, *, is_trigger=False):
    """Send a value from a widget in a live slot, as its script would."""
    conversation = Conversation(visit_of(app), Hello(visit=""))
    conversation.reply(conversation.take_news())
    conversation.take(Update(number=1, values=[{"slot": slot, "name": name, "value": value, "is_trigger": is_trigger}]))
    return run(app)


def drawn_ids(app):
    """The IDs that the model receives, in the first token view."""
    rows = sent_to(app, "token_view")[0]["rows"]
    tokens = [(row, index) for row in rows for index, position in enumerate(row["positions"]) if position is not None]
    return [row["ids"][index] for row, index in tokens for _ in range(row["folds"].get(str(index), 1))]


def type_text(app, text, key="text"):
    """Put text into a `live_text` box, and run again."""
    visit_of(app).boxes.write(key, text)
    return run(app)


def offered_undo(app):
    """The label of the action that the page offers to undo, or None."""
    conversation = Conversation(visit_of(app), Hello(visit=""))
    return json.loads(conversation.reply(conversation.take_news())).get("undo", {}).get("label")


def undo(app):
    Conversation(visit_of(app), Hello(visit="")).take(Update(number=1, undo=True))
    return run(app)


def press(app, label):
    next(button for button in app.button if button.label == label).click()
    return run(app)
