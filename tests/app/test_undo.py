"""One undo puts back all that the last action changed, and is not offered where it would do harm."""

import json

import pytest

from components.explore.examples import EXAMPLES
from components.shell.state import visit
from components.shell.state.history import MAX_ACTIONS, History, undoable
from components.shell.state.typed_input import TypedInput
from tests.app.support import act, drawn_ids, findings, offered_undo, open_page, run, type_text, undo, visit_of
from tests.app.test_explore_inputs import CALL, LINKS, RIVER, share_link
from tests.support import GPT2, SMOLLM


def example_of(kind):
    return next(name for name, example in EXAMPLES.items() if example.input.kind == kind)


def open_example(app, kind):
    app.menu_button(key="example").click(example_of(kind))
    return run(app)


def test_a_removed_message_comes_back_with_every_role_in_its_place():
    app = open_page(
        checkpoint=SMOLLM, messages=json.dumps(RIVER + RIVER[:1] + [{"role": "assistant", "content": "Po"}])
    )
    before = share_link(app)
    assert offered_undo(app) is None
    app.button(key="remove_message_0").click()
    run(app)
    assert offered_undo(app) == "Remove message 1" and share_link(app) != before
    assert share_link(undo(app)) == before and offered_undo(app) is None


@pytest.mark.slow
@pytest.mark.parametrize(
    "link", [*LINKS.values(), {"messages": json.dumps([RIVER[0], CALL])}], ids=[*LINKS, "pasted JSON"]
)
def test_an_example_is_undone_with_its_checkpoint_and_settings(link):
    app = open_page(**{name: value for name, value in link.items() if name != "present"})
    before = share_link(app)
    assert share_link(open_example(app, before.get("input", "text"))) != before
    assert share_link(undo(app)) == before


def test_a_fix_is_undone():
    app = open_page(prompt="A: ", completion="b", checkpoint=GPT2)
    before, fix = drawn_ids(app), findings(app)["boundary-merge"]["fixes"][0]
    assert offered_undo(act(app, "findings", "fix", fix, is_trigger=True)) == fix
    assert drawn_ids(undo(app)) == before and "boundary-merge" in findings(app)


@pytest.mark.parametrize("after_an_example", [False, True])
def test_escapes_offer_no_undo_that_would_misread_a_backslash(after_an_example):
    app = type_text(open_page(), r"C:\new\table.txt")
    if after_an_example:
        open_example(app, "text")
    with visit.serving(visit_of(app)):
        TypedInput.current().switch_escapes(True)
    before = share_link(run(app))
    assert offered_undo(app) is None and share_link(undo(app)) == before


def test_later_typing_is_never_undone_and_other_pages_offer_nothing():
    app = open_example(open_page(), "text")
    assert offered_undo(run(app.switch_page("pages/compare.py"))) is None
    assert offered_undo(run(app.switch_page("pages/explore.py"))) == example_of("text")
    assert offered_undo(type_text(app, "mine")) is None and share_link(undo(app))["text"] == "mine"


def test_the_history_is_bounded():
    with visit.serving(visit.begin()):
        for number in range(30):
            with undoable("Write"):
                visit.set_text("box", str(number))
        for _ in range(30):
            History.current().undo()
        assert visit.get_text("box") == str(29 - MAX_ACTIONS)
