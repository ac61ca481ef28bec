import pytest

from components.shell.state.workspace import Workspace
from tests.app.support import drawn_ids, notices, open_page, run, state_of
from tokenloupe.building import built
from tokenloupe.building.recipe import KINDS


def said(app):
    return " ".join(element.value for element in [*app.markdown, *app.caption, *app.text])


def change(app, widget, name, value):
    getattr(app, widget)(key=f"synced_build_{name}").set_value(value)
    return run(app)


def on_tab(app, name):
    app.session_state["build_tab"] = name
    return run(app)


def test_it_opens_on_the_worked_example():
    app = open_page("build")
    assert drawn_ids(app) == [4, 1, 2, 1, 0, 0]
    assert "Lost to truncation: “!”" in said(change(app, "number_input", "length", 3))
    change(app, "text_area", "held_out", "Reset, now.")
    assert "Thrown away by the splitting rule: “,” and “.”" in said(app)


def test_the_leak_is_shown_beside_the_honest_figure():
    shown = said(change(open_page("build"), "toggle", "leak", True))
    assert "**0.0%** of those are unknown" in shown and "**50.0%** unknown" in shown


@pytest.mark.parametrize("kind", KINDS)
def test_what_was_built_goes_to_explore(kind):
    app = change(change(open_page("build"), "radio", "kind", kind), "number_input", "length", None)
    ids = drawn_ids(app)
    next(button for button in app.button if button.label == "Use on every page").click()
    assert drawn_ids(run(app)) == ids
    assert state_of(app, Workspace).checkpoint.startswith(f"{KINDS[kind]} (")


def test_merges_and_curves():
    app = on_tab(change(open_page("build"), "radio", "kind", "bpe"), "BPE merges")
    next(button for button in app.button if button.label == "Next merge").click()
    assert "**Merge 2 of" in said(on_tab(app, "BPE merges"))
    assert set(on_tab(app, "Size against length").dataframe[0].value["Kind"]) == set(KINDS.values())


def test_missing_texts_get_a_next_step():
    app = change(open_page("build"), "text_area", "held_out", "")
    assert "Type a held-out text" in notices(app)[0]
    assert "nothing to fit on" in notices(change(app, "text_area", "training", " "))[0]


def test_a_timeout_is_explained_once_and_not_waited_for_again(monkeypatch):
    monkeypatch.setattr(built, "MAX_TRAINING_SECONDS", 0)
    app = change(open_page("build"), "text_area", "training", "abc" * 60_000)
    assert "passed the limit" in notices(app)[0]
    monkeypatch.setattr(built, "run_isolated", None)
    assert "passed the limit" in notices(run(app))[0]
    assert app.text_area(key="synced_build_training").value == "abc" * 60_000
