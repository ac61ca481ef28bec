"""Links, a tab's stored state, a student's progress and a lesson file from f475ea4 and d7db560 all open whole."""

import json
from urllib.parse import parse_qsl, urlsplit

import pytest
from playwright.sync_api import expect

from benchmarks.harness import streamlit_server
from tests.browser.support import box, expect_ids, share_link
from tests.release import visits_0_2, visits_d7db560
from tests.release.visits_0_2 import LESSONS, PAGES, PROGRESS_KEY

EARLIER, LATER = (json.loads(one.RECORDED.read_text(encoding="utf-8")) for one in (visits_0_2, visits_d7db560))
LINKS, VISITS = visits_0_2.LINKS | visits_d7db560.LINKS, LATER | EARLIER


def with_storage(page, storage, key, value):
    """Put a value into the browser's storage, from a page of the server that runs none of our scripts."""
    page.evaluate(f"([key, value]) => {storage}.setItem(key, value)", [key, json.dumps(value)])
    return page


def expect_state(page, name):
    """The share link holds the whole state, so it must have all that the release's had."""
    expect_ids(page, VISITS[name]["ids"])
    if "shared" in VISITS[name]:
        assert set(parse_qsl(VISITS[name]["shared"])) <= set(parse_qsl(urlsplit(share_link(page)).query))
    else:
        expect(page.get_by_role("button", name="Exit")).to_be_visible()


@pytest.mark.parametrize("name", LINKS)
def test_a_link(visit, name):
    expect_state(visit(**LINKS[name]), name)


@pytest.mark.parametrize("name", LINKS)
def test_a_tab_that_was_left_open_on_explore(visit, server, name):
    page = with_storage(visit("/_stcore/health"), "sessionStorage", "tokenloupe", VISITS[name]["stored"])
    page.goto(server.url)
    expect_state(page, name)


@pytest.mark.parametrize("release", [EARLIER, LATER], ids=["f475ea4", "d7db560"])
def test_a_tab_that_was_used_on_other_pages(visit, server, release):
    page = with_storage(visit("/_stcore/health"), "sessionStorage", "tokenloupe", release["pages"])
    for path, (boxes, switches) in PAGES.items():
        page.goto(f"{server.url}/{path}")
        for label, text in boxes.items():
            expect(box(page, label)).to_have_value(text)
        for label in switches:
            expect(page.get_by_label(label, exact=True)).to_be_checked(checked=label == "Show IDs")


def test_a_lesson_file_and_a_students_progress(visit):
    with streamlit_server(environment={"TOKENLOUPE_LESSONS": str(LESSONS)}) as server:
        page = visit("/_stcore/health", base=server.url)
        with_storage(page, "localStorage", PROGRESS_KEY, EARLIER["lesson"]["progress"])
        page.goto(f"{server.url}/learn?lesson=receipts&seed=7")
        expect(page.get_by_role("heading").filter(has_text="15. Receipts")).to_be_visible()
        expect(page.get_by_text("Figures:")).to_have_text(EARLIER["lesson"]["figures"])
        expect(box(page, "Prompt")).to_have_value("Total:")
        expect(page.get_by_text("Each digit is a token.")).to_be_visible()
        page.get_by_role("button", name="My progress").click()
        with page.expect_download() as saved:
            page.get_by_role("button", name="Download summary").click()
        assert "2 tried, 1 right at the first try, 1 after a hint" in saved.value.path().read_text(encoding="utf-8")


def test_a_students_place_and_progress(visit, server):
    page = with_storage(visit("/_stcore/health"), "localStorage", PROGRESS_KEY, LATER["lesson"]["progress"])
    with_storage(page, "localStorage", visits_d7db560.PLACE_KEY, LATER["lesson"]["place"])
    page.goto(f"{server.url}/learn")
    expect(page.get_by_role("heading").filter(has_text="5. ").first).to_be_visible()
    page.wait_for_url("**seed=7*")
    page.get_by_role("button", name="My progress").click()
    expect(page.get_by_text("1 tried, 1 right at the first try")).to_be_visible()


@pytest.mark.parametrize(("number", "name"), [(12, "bpe"), (13, "chat"), (14, "labels")])
def test_the_new_lessons_keep_their_names_and_numbers(visit, number, name):
    expect(visit("/learn", lesson=name).get_by_role("heading").filter(has_text=f"{number}. ").first).to_be_visible()
