import re
import shutil
from typing import get_args

import pytest
from markdown_it import MarkdownIt

from tests.support import BERT, ROBERTA, ROOT, T5, loaded, reference
from tokenloupe import TokenloupeError
from tokenloupe.auditing import summary
from tokenloupe.batching.tensors import Batch
from tokenloupe.learning.course import FOLDER_VARIABLE, read_course, read_lesson
from tokenloupe.learning.exercise import choices, judge
from tokenloupe.learning.figures import UNAVAILABLE, Figures, as_markdown, as_text
from tokenloupe.learning.lesson import DataExhibit, TextExhibit
from tokenloupe.learning.measures import DERIVED, MEASURES, keeps
from tokenloupe.learning.speed import time_both
from tokenloupe.learning.tickets import audit_tickets, find_duplicates, ticket_batches
from tokenloupe.loading.pretrained import import_transformers

LESSONS = read_course().lessons
VERSION_1 = ROOT / "tests" / "cases" / "lesson_version_1.toml"
ANSWERS = {
    "ids": [7],
    "subwords": [5],
    "wordpiece": ["great [UNK]"],
    "special-tokens": [7],
    "padding": [3, "1 1 1 1 0 0"],
    "truncation": [510, "Head"],
    "decoding": ["jose visited zurich"],
    "offsets": ["(10, 15)"],
    "families": [" asking Point Army"],
    "splits": [2],
    "dataloader": [18, 3],
}


def test_the_course_has_eleven_whole_lessons_on_three_checkpoints():
    assert list(LESSONS) == list(ANSWERS)
    used = set()
    for lesson in LESSONS.values():
        exhibits = [section.exhibit for section in lesson.sections if section.exhibit]
        assert exhibits and lesson.python and lesson.onward.text
        used.update(call.checkpoint or lesson.checkpoint for call in [*exhibits, *lesson.figures.values()])
        used.update(name for exhibit in exhibits for name in exhibit.beside)
    assert used == {BERT, ROBERTA, T5, "Words", "Characters"}


@pytest.mark.parametrize("name", LESSONS)
def test_every_exercise_takes_the_right_answer_and_explains_each_wrong_one(name):
    figures = Figures(LESSONS[name], loaded)
    assert figures.problems() == []
    for exercise, answer in zip(LESSONS[name].exercises, ANSWERS[name], strict=True):
        assert judge(exercise, figures, answer).is_right
        options = choices(exercise, figures)
        wrong = [int(figures.fill(one.guess)) for one in exercise.mistakes] if options is None else options
        verdicts = [judge(exercise, figures, guess) for guess in wrong if guess != answer]
        assert len(verdicts) == len(exercise.mistakes) > 0
        assert not any(verdict.is_right for verdict in verdicts)
        for mistake in exercise.mistakes:
            assert any(figures.fill(mistake.why) in verdict.explanation for verdict in verdicts)
        unforeseen = judge(exercise, figures, 999)
        assert not unforeseen.is_right and figures.fill(exercise.explanation) in unforeseen.explanation


@pytest.mark.parametrize("name", [name for name, lesson in LESSONS.items() if "from torch" not in lesson.python])
def test_the_code_runs(name, tmp_path, monkeypatch, capsys):
    """.ci/lesson-code runs the lessons that need PyTorch."""
    auto = import_transformers().AutoTokenizer
    from_pretrained = auto.from_pretrained
    for checkpoint in (BERT, ROBERTA, T5):
        loaded(checkpoint)
    monkeypatch.setattr(auto, "from_pretrained", lambda *a, **k: from_pretrained(*a, **k, local_files_only=True))
    monkeypatch.chdir(tmp_path)
    exec(LESSONS[name].python, {})
    assert capsys.readouterr().out


def test_what_the_lessons_claim_beside_their_figures_is_true():
    def values(name, *figures):
        return list(map(Figures(LESSONS[name], loaded).value, figures))

    cat, kitten = values("ids", "cat", "kitten")
    assert cat < kitten
    assert len(set(values("decoding", "upper", "lower"))) == 1
    assert len(set(values("families", "before", "after"))) == 2
    same_text, same_ids = values("splits", "same_text", "same_ids")
    audited = next(one for one in loaded(BERT).derived(audit_tickets).overlaps if one.split != one.earlier_split)
    assert 0 < same_text == audited.same_text < same_ids == audited.same_ids
    assert all(reference(BERT)(one.test) == reference(BERT)(one.training) for one in find_duplicates(loaded(BERT)))


@pytest.mark.parametrize(
    ("settings", "expected"),
    [({}, False), ({"truncation_side": "left"}, True), ({"return_overflowing_tokens": True}, True)],
)
def test_the_tickets_request_is_lost_only_with_the_head(settings, expected):
    ticket = LESSONS["truncation"].sections[0].exhibit
    assert keeps(loaded(BERT).inspect(ticket.text, **ticket.settings, **settings), ticket.phrase) is expected


@pytest.mark.parametrize("by_length", [False, True])
def test_the_drawn_batches_add_up_to_the_stated_waste(by_length):
    bert = loaded(BERT)
    batches = ticket_batches(bert, 5, by_length=by_length)
    padding = sum(Batch(bert.inspect(texts, truncation=True, max_length=32, padding=True)).padding for texts in batches)
    costs = summary.padding_costs(bert.derived(audit_tickets), 32, 5)
    assert padding == costs["length_sorted" if by_length else "per_batch"].pad_tokens


def test_both_timed_tokenizers_give_the_same_ids():
    result = time_both(loaded(BERT), "Unhappiness in a Café. " * 50)
    assert result.same_ids and result.rust_seconds > 0 and result.python_seconds > 0


def test_a_missing_checkpoint_is_marked_and_the_rest_is_worked_out():
    def only_bert(name):
        if name != BERT:
            raise TokenloupeError("Not offered.")
        return loaded(name)

    figures = Figures(LESSONS["special-tokens"], only_bert)
    assert figures.problems() == ["Not offered."]
    assert figures.fill("{{bert_special}} {{as_roberta}}") == f"3 {UNAVAILABLE}"


@pytest.mark.parametrize("text", ["`", "a ``b`` c", "![x](http://example.invalid/x.png)", "<s> *a*"])
def test_a_figure_stays_text_in_markdown(text):
    [paragraph] = MarkdownIt().parseInline(as_markdown(text))
    assert [(part.type, part.content) for part in paragraph.children] == [("code_inline", text)]


def test_a_version_1_file_still_means_the_same():
    figures = Figures(read_lesson(VERSION_1), loaded)
    values = {name: as_text(figures.value(name)) for name in ("pieces", "word", "more", "longer", "fitted")}
    assert values == {"pieces": "3 . 14", "word": "Big", "more": "1", "longer": "Long", "fitted": "2 1"}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    return tmp_path


def test_a_teacher_inserts_appends_and_replaces_lessons(folder):
    for name in ("03b-numbers.toml", "extra.toml", "01-ids.toml", "20-numbers.toml", "notes.txt"):
        shutil.copy(VERSION_1, folder / name)
    course = read_course()
    assert list(course.lessons) == [*list(LESSONS)[:3], "numbers", *list(LESSONS)[3:], "extra"]
    assert course.lessons["ids"].title == "Numbers"
    assert (course.find("4"), course.find("nothing")) == ("numbers", None)
    assert course.problems == ("20-numbers.toml would have the link of 03b-numbers.toml. Rename it.",)
    shutil.rmtree(folder)
    assert "cannot be read" in read_course().problems[0]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version = 1", "version = 2", "Upgrade Tokenloupe"),
        ("version = 1", "", "version = 1"),
        ('title = "Numbers"', "title = Numbers", "line 3"),
        ("title =", "titel =", "titel: there is no such field"),
        ('"tokens"\ntry', '"movie"\ntry', "section › 1 › exhibit › kind"),
        ('"length"', '"lenght"', "The nearest is length"),
        ("{{pieces}}", "{{peices}}", "no figure named peices"),
        ('answer = "more"', 'answer = "2"', "no figure named 2"),
        ('["long", "short"]', '["longer", "short"]', "not a figure above it"),
        ('["long", "short"]', '["long"]', "at least two"),
        ("max_length = 12", "max_len = 12", "Did you mean max_length"),
        ("Numbers", "Numérique", "not UTF-8"),
    ],
)
def test_a_broken_file_is_named_and_the_course_goes_on(folder, old, new, message):
    (folder / "mine.toml").write_text(VERSION_1.read_text().replace(old, new), encoding="cp1252")
    course = read_course()
    assert list(course.lessons) == list(LESSONS)
    assert course.problems[0].startswith("mine.toml") and message in course.problems[0]


def test_the_docs_list_everything_and_their_example_works(folder):
    page = (ROOT / "docs" / "lessons.md").read_text(encoding="utf-8")
    names = [*MEASURES, *DERIVED, *get_args(TextExhibit), *get_args(DataExhibit), *LESSONS]
    assert [name for name in names if f"`{name}`" not in page] == []
    (folder / "example.toml").write_text(re.search("```toml\n(.*?)```", page, re.DOTALL)[1], encoding="utf-8")
    assert Figures(read_course().lessons["example"], loaded).problems() == []
