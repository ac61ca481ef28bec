import csv
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from benchmarks.harness import streamlit_server
from tests.browser.support import hand_in, predict, wait_for_rest
from tests.support import ROOT

PLACE = "JSON.parse(localStorage['tokenloupe-place-1'])"


def test_a_teacher_sets_homework_and_marks_what_comes_back(visit, browser):
    teacher = visit("/learn")
    teacher.get_by_role("button", name="For teachers").click()
    teacher.get_by_label("Set of practice").fill("7")
    teacher.get_by_label("Lessons to leave out").fill("2. Words")
    teacher.get_by_role("option", name="2. Words").click()
    teacher.get_by_text("Give the class a link").click()
    link = teacher.get_by_role("group", name="The class's link")
    expect(link).to_contain_text("/learn?lesson=ids&seed=7&skip=subwords")
    files = []
    # At any moment, these two clocks show different days.
    for name, zone, hours, guess in (("É", "Etc/GMT-14", 14, "7"), ("B", "Etc/GMT+12", -12, "6")):
        with browser.new_context(timezone_id=zone) as context:
            student = context.new_page()
            student.goto(link.inner_text())
            expect(student.get_by_role("button", name="Next: WordPiece")).to_be_visible()
            expect(student.get_by_role("navigation", name="Lessons").get_by_role("link")).to_have_count(13)
            predict(student, guess)
            days = {(datetime.now(UTC) + timedelta(hours=hours, minutes=late)).date() for late in (0, 2)}
            files.append(hand_in(student, f"Student {name}"))
        assert files[-1]["name"] == f"tokenloupe-progress-Student-{name}.txt"
        assert any(f'"date": "{day}"' in files[-1]["buffer"].decode() for day in days)
    essay = {"name": "essay.txt", "mimeType": "text/plain", "buffer": b"An essay."}
    teacher.locator("input[type=file]").set_input_files([*files, essay])
    expect(teacher.get_by_text("2 hand-ins marked")).to_be_visible()
    expect(teacher.get_by_text("is not a hand-in")).to_contain_text("essay.txt")
    expect(teacher.get_by_text("6 (1 student)")).to_be_visible()
    with teacher.expect_download() as saved:
        teacher.get_by_role("button", name="Download gradebook").click()
    rows = csv.DictReader(saved.value.path().read_text(encoding="utf-8-sig").splitlines())
    assert [(row["Name"], row["Total (of 4)"], row["Set"]) for row in rows] == [
        ("Student B", "0", "7"),
        ("Student É", "1", "7"),
    ]


def test_the_class_link_keeps_the_saved_place_and_offers_to_continue(visit):
    page = visit("/learn", lesson="ids", seed=7, skip="bpe")
    link, saved = page.url, {"version": 1, "lesson": "padding", "seed": 7, "skip": "bpe"}
    page.get_by_role("link", name="Batches").click()
    page.wait_for_function(f"{PLACE}.lesson === 'padding'")
    for _ in range(2):
        page.goto(link)
        expect(page.get_by_text("You left off at lesson 5")).to_be_in_viewport()
        assert page.evaluate(PLACE) == saved
    page.get_by_role("button", name="Continue there").click()
    expect(page.get_by_role("heading", name="5. Batches")).to_be_visible()
    expect(page).to_have_url(link.replace("ids", "padding"))
    expect(page.get_by_text("You left off")).to_have_count(0)
    again = page.context.new_page()
    again.goto(link.partition("?")[0])
    expect(again).to_have_url(page.url)
    again.goto(link)
    predict(again, "7")
    again.wait_for_function(f"{PLACE}.lesson === 'ids'")


def test_a_new_set_stays_in_its_lesson(visit):
    page = visit("/learn", lesson="subwords", seed=7)
    expect(page.get_by_role("textbox", name="Your prediction")).to_have_count(4)
    for guess in ("98", "99"):
        page.get_by_role("textbox", name="Your prediction").last.fill(guess)
        page.get_by_role("button", name="Check").last.click()
        expect(page.get_by_text(f"Not {guess}.")).to_be_visible()
    page.get_by_role("button", name="New set").click()
    expect(page.get_by_text("for extra practice")).to_be_in_viewport()
    expect(page.get_by_role("img", name="1 of 4 exercises done")).to_be_visible()
    assert page.url.endswith("seed=7") and page.evaluate(PLACE)["seed"] == 7
    page.get_by_role("button", name="Back to set 7").click()
    expect(page.get_by_text("Not 99.")).to_be_visible()


def test_a_reply_in_a_students_own_words_is_kept(visit):
    folder = ROOT / "tests" / "cases" / "concept_lesson"
    with streamlit_server(environment={"TOKENLOUPE_LESSONS": str(folder)}) as server:
        page = visit("/learn", base=server.url, lesson="concepts")
        reply = page.get_by_label("in your own words")
        reply.fill("It has\nno room 🦉")
        page.get_by_role("button", name="Check").last.click()
        expect(page.get_by_text("A model takes at most 512 tokens.")).to_be_visible()
        page.reload()
        expect(reply).to_have_value("It has\nno room 🦉")
        expect(page.get_by_role("img", name="1 of 3 exercises done")).to_be_visible()


@pytest.mark.parametrize(("earlier", "verdict"), [((), "Right."), (("6",), "Right this time.")])
def test_an_answer_given_while_the_server_restarts_is_kept(visit, earlier, verdict):
    with streamlit_server() as first:
        page = visit("/learn", base=first.url, lesson="ids", seed=7)
        for guess in earlier:
            predict(page, guess)
            expect(page.get_by_text("Try once more")).to_be_visible()
        expect(page.get_by_role("button", name="Check").first).to_be_visible()
        wait_for_rest(page)
    predict(page, "7")
    with streamlit_server(port=first.port):
        expect(page.get_by_text(verdict, exact=True)).to_be_visible(timeout=90_000)
        page.reload()
        expect(page.get_by_text(verdict, exact=True)).to_be_visible()
