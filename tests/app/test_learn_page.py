import json
import shutil
from typing import get_args

import pytest

from components.learn.exhibits import KINDS
from components.shell import tokenizer_store
from components.shell.state.workspace import Workspace
from tests.app.support import drawn_ids, notices, open_page, run, state_of, type_text, visit_of
from tests.support import GPT2, ROOT
from tokenloupe.learning.course import FOLDER_VARIABLE, read_course
from tokenloupe.learning.figures import UNAVAILABLE
from tokenloupe.learning.lesson import DataExhibit, TextExhibit
from tokenloupe.loading.hub import HubUnreachableError

LESSONS = read_course().lessons


def press(app, label):
    next(button for button in app.button if button.label.startswith(label)).click()
    return run(app)


def test_every_kind_of_exhibit_can_be_drawn_and_is_in_the_course():
    used = {section.exhibit.kind for lesson in LESSONS.values() for section in lesson.sections if section.exhibit}
    assert set(KINDS) == {*get_args(TextExhibit), *get_args(DataExhibit)} == used


def test_next_walks_through_the_course_and_leaves_the_workspace_alone():
    app = open_page("learn")
    for number, lesson in enumerate(LESSONS.values(), 1):
        assert app.header[0].value.endswith(lesson.title)
        assert [text for text in notices(app) if "never sees" not in text] == []
        assert not any("{{" in block.value or UNAVAILABLE in block.value for block in app.markdown)
        if number < len(LESSONS):
            press(app, "Next")
    assert state_of(app, Workspace).settings.changed() == {}


def test_the_answer_is_hidden_until_a_prediction_is_made():
    app = press(open_page("learn", lesson="special-tokens"), "Check")
    assert not app.success and not app.warning
    app.number_input(key="exercise_special-tokens_0_guess").set_value(8)
    assert "RoBERTa's layout" in press(app, "Check").warning[0].value
    app.number_input(key="exercise_special-tokens_0_guess").set_value(7)
    assert press(app, "Check").success[0].value.startswith("**Right: 7.**")
    assert app.sidebar.caption[1].value.startswith("1 of")


def test_the_learners_text_goes_along_to_the_full_page():
    app = type_text(open_page("learn", checkpoint=GPT2), "hello", "exhibit_ids_0_text")
    assert drawn_ids(app) == [7592]
    assert drawn_ids(press(app, "Open Explore")) == [101, 7592, 102]


def test_fewer_batches_than_the_one_shown():
    app = open_page("learn", lesson="dataloader")
    run(app.number_input(key="exhibit_dataloader_0_number").set_value(20).run())
    run(app.number_input(key="exhibit_dataloader_0_size").set_value(16).run())
    assert any("16 rows ×" in block.value for block in app.markdown)


def test_links_by_number_and_to_nowhere():
    assert "Batches" in open_page("learn", lesson=5).header[0].value
    assert "no lesson named “nope”" in notices(open_page("learn", lesson="nope"))[0]


@pytest.mark.parametrize("text", ["", "x" * 6_000, "\ud800", "[SEP] \u200b\t🦉"], ids=["empty", "long", "half", "odd"])
def test_no_exhibit_breaks_on_odd_text(text):
    app = open_page("learn")
    for name in LESSONS:
        app.query_params["lesson"] = name
        for key in visit_of(run(app)).boxes.all():
            if key.startswith(f"exhibit_{name}"):
                visit_of(app).boxes.write(key, text)
        assert run(app).subheader[-1].value == "Go further"


@pytest.mark.parametrize("cause", ["could not be reached", "does not offer"])
def test_without_its_checkpoints_every_lesson_says_so_and_still_has_exhibits(cause, monkeypatch):
    def unreachable(*_, **__):
        raise HubUnreachableError("The Hub could not be reached.")

    tokenizer_store.clear()
    if cause == "does not offer":
        monkeypatch.setenv("TOKENLOUPE_CHECKPOINTS", json.dumps([GPT2]))
        monkeypatch.setenv("TOKENLOUPE_RESTRICT", "1")
    else:
        monkeypatch.setattr(tokenizer_store, "load_in_background", unreachable)
    app = open_page("learn")
    for name in LESSONS:
        app.query_params["lesson"] = name
        said = " ".join(text.value for text in run(app).text)
        assert "not available" in notices(app)[0] and cause in notices(app)[0]
        assert "this exhibit uses the offline demo" in said or name == "subwords"
        assert "cannot be checked" in said or name == "splits"


def test_a_teachers_folder(tmp_path, monkeypatch):
    shutil.copy(ROOT / "tests" / "cases" / "lesson_version_1.toml", tmp_path / "12-numbers.toml")
    (tmp_path / "broken.toml").write_text("version = 9")
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    app = open_page("learn", lesson="numbers")
    assert app.header[0].value == "12\\. Numbers" and "SystemExit" in app.code[0].value
    assert any("broken.toml was left out" in text for text in notices(app))


def test_an_audits_max_length_goes_to_dataset_in_place_of_an_earlier_one():
    app = open_page("learn", lesson="splits", max_length=6)
    run(app.slider[0].set_value(40).run())
    assert press(app, "Open Dataset").slider[0].value == 40
