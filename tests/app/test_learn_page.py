import json
import shutil
from typing import get_args

import pytest

from components.learn.exhibits import KINDS
from components.shell import tokenizer_store
from components.shell.state.workspace import Workspace
from tests.app.support import drawn_ids, notices, open_page, reloaded, run, sent_to, state_of, type_text, visit_of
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
        assert [text for text in notices(app) if not text.startswith(("The model", "In Python"))] == []
        assert not any("{{" in block.value or UNAVAILABLE in block.value for block in app.markdown)
        if number < len(LESSONS):
            press(app, "Next")
    assert state_of(app, Workspace).settings.changed() == {}


def guess(app, text):
    app.main.text_input[0].set_value(text)
    return press(app, "Check")


def outcomes(app, lesson):
    return next(one["outcomes"] for one in sent_to(app, "outline")[0]["lessons"] if one["name"] == lesson)


def test_a_wrong_answer_gets_a_hint_and_another_try_that_does_not_count():
    app = guess(open_page("learn", lesson="special-tokens"), "8")
    assert "RoBERTa's layout" in app.warning[0].value and "7" not in app.warning[0].value
    assert guess(app, "7").success[0].value.startswith("**Right this time.**")
    assert outcomes(app, "special-tokens") == ["later"]


def test_two_wrong_answers_show_the_answer():
    app = guess(guess(open_page("learn", lesson="special-tokens"), "8"), "1")
    assert "too few" in app.warning[0].value and "The answer is 7." in app.warning[0].value
    assert app.main.text_input[0].disabled


def test_what_is_no_whole_number_is_not_judged_and_hides_older_feedback():
    app = guess(open_page("learn", lesson="special-tokens"), "7.5")
    assert "not a whole number" in app.info[0].value and not app.success
    assert guess(app, " 7 ").success and outcomes(app, "special-tokens") == ["right"]
    app = guess(guess(open_page("learn"), "6"), "")
    assert "Make a prediction" in app.info[0].value and not app.warning


def test_a_link_gives_everyone_one_set_and_the_seed_goes_on_to_the_next_lesson():
    def questions(app):
        return [block.value for block in app.markdown if block.value.startswith(("Cut", "Fill"))]

    first, second, other = (open_page("learn", lesson=3, seed=seed) for seed in (7, 7, 8))
    assert questions(first) == questions(second) != questions(other)
    assert questions(press(first, "Next")) == questions(open_page("learn", lesson=4, seed=7))
    assert questions(press(second, "New set")) != questions(open_page("learn", lesson=3, seed=7))
    assert "no set of practice named “x”" in notices(open_page("learn", seed="x"))[0]


def test_an_exhibits_choices_survive_a_reload():
    app = open_page("learn", lesson="truncation")
    run(app.segmented_control[0].set_value("Tail").run())
    assert reloaded(app, "learn").segmented_control[0].value == "Tail"


def test_the_learners_text_goes_along_to_the_full_page():
    app = type_text(open_page("learn", checkpoint=GPT2), "hello", "exhibit_ids_0_text")
    assert drawn_ids(app) == [7592]
    assert drawn_ids(press(app, "Open Explore")) == [101, 7592, 102]


def test_fewer_batches_than_the_one_shown():
    app = open_page("learn", lesson="dataloader")
    run(app.number_input(key="synced_exhibit_dataloader_0_batch_number").set_value(20).run())
    run(app.number_input(key="synced_exhibit_dataloader_0_batch_size").set_value(16).run())
    assert any("Batch 7 on its own" in block.value for block in app.markdown)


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
    app = open_page("learn", lesson=12)
    assert app.header[0].value == "12\\. Numbers" and "SystemExit" in app.code[0].value
    assert any("broken.toml was left out" in text for text in notices(app))


def test_an_audits_max_length_goes_to_dataset_in_place_of_an_earlier_one():
    app = open_page("learn", lesson="splits", max_length=6)
    run(app.slider[0].set_value(40).run())
    assert press(app, "Open Dataset").slider[0].value == 40


def test_train_gives_a_tokens_exhibit_its_vocabulary(tmp_path, monkeypatch):
    exhibit = '[[section]]\ntext = ""\nexhibit = { kind = "tokens", train = ["b a"], text = "b c a" }'
    (tmp_path / "mine.toml").write_text(f'version = 1\ntitle = "Mine"\n{exhibit}')
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    assert drawn_ids(open_page("learn", lesson="mine")) == [3, 1, 2]
