"""axe-core finds nothing on any tab of any page, in either theme, and no page is wider than a phone."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.browser.support import box, hand_in, open_tab, predict, token
from tests.support import SMOLLM

EVERY_KIND = {"text": "Unhappy 🦉 [SEP] a\u200b", "pair": "one two three four", "max_length": 12, "truncation": True}
DRAWN = ".tl-token:visible, .tl-table:visible, [data-testid=stMetric]"
AT_REST = """document.querySelector('.stApp').dataset.testScriptState === 'notRunning'
  && !document.querySelector('[data-stale=true]')
  && document.getAnimations().every((one) => one.playState !== 'running')"""


# The one fault in Streamlit's own markup that a style cannot mend.
NOT_OURS = {"exclude": ["[data-testid=stFileUploaderDropzone]"]}


def violations(page, schemes=("light", "dark")):
    """What axe-core finds on the whole page."""
    found = []
    for scheme in schemes:
        page.emulate_media(color_scheme=scheme)
        expect(page.locator(".stApp")).to_have_css("color-scheme", scheme)
        page.wait_for_function(AT_REST)
        response = Axe().run(page, context=NOT_OURS).response
        assert response["passes"]
        found += [
            (scheme, violation["id"], violation["nodes"][0]["html"][:200], violation["nodes"][0]["failureSummary"])
            for violation in response["violations"]
        ]
    return found


@pytest.mark.parametrize("path", ["/", "/batch", "/compare", "/dataset", "/tokenizer", "/build"])
def test_every_tab_of_every_page(visit, path):
    page, found = visit(path, **EVERY_KIND), {}
    expect(page.locator(DRAWN).first).to_be_visible()
    expect(page.get_by_role("tab").first).to_be_visible()
    for name in page.get_by_role("tab").all_inner_texts():
        expect(open_tab(page, name).locator("[data-testid=stElementContainer]:visible").first).to_be_visible()
        found[name] = violations(page)
    assert not any(found.values()), str(found)


def test_a_chat_and_a_token_that_is_being_explained(visit):
    page = visit(checkpoint=SMOLLM, input="chat", padding="max_length", max_length=80, find="Nile")
    page.locator(".tl-notes summary").click()
    token(page, 1).click()
    expect(page.get_by_role("note", name="What it means")).to_be_visible()
    assert not violations(page)


@pytest.mark.parametrize("lesson", ["wordpiece", "dataloader"])
def test_lessons_with_each_form_of_exercise_and_feedback(visit, lesson):
    page = visit("/learn", lesson=lesson)
    page.get_by_role("button", name="Check").first.click()
    expect(page.get_by_text("Make a prediction first")).to_be_visible()
    assert not violations(page)


@pytest.mark.parametrize("path", ["/", "/batch", "/compare", "/dataset", "/tokenizer", "/build", "/learn?lesson=5"])
def test_every_page_on_a_phone(visit, path):
    page = visit(path, width=390)
    expect(page.locator(DRAWN).first).to_be_visible()
    assert not violations(page, ["light"])
    assert page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth")


@pytest.mark.parametrize(
    ("path", "button"),
    [("/batch", "Share"), ("/build", "Upload text"), ("/", "Start over"), ("/dataset", "Upload a data set")],
)
def test_open_menus_and_dialogs(visit, path, button):
    page = visit(path, scheme="dark")
    expect(page.locator(DRAWN).first).to_be_visible(timeout=90_000)
    page.get_by_role("button", name=button).click()
    expect(page.locator("[role=dialog], [data-testid=stPopoverBody]").locator("p, span").first).to_be_visible()
    assert not violations(page, ["dark", "light"])


def test_a_phone_names_the_page_and_the_checkpoint_and_keeps_the_tokens_in_view_beside_a_setting(visit):
    page = visit(width=390, height=844)
    page.get_by_role("button", name="Explore ▾ bert-base-uncased").click()
    expect(page.get_by_role("link", name="Learn", exact=True)).to_be_in_viewport()
    box(page, "Max length").fill("5")
    expect(page.get_by_text("Truncation cut")).to_be_attached()
    sheet = page.get_by_test_id("stSidebar").bounding_box()
    assert sheet["y"] + sheet["height"] < token(page, 101).bounding_box()["y"] < 800


@pytest.mark.parametrize("width", [1366, 390])
def test_the_teachers_dialog_with_marks(visit, width):
    student, teacher = visit("/learn"), visit("/learn", scheme="dark", width=width)
    predict(student, "99")
    file = hand_in(student, "A student")
    if width < 700:
        teacher.get_by_role("button", name="Learn ▾").click()
    teacher.get_by_role("button", name="For teachers").click()
    teacher.locator("input[type=file]").set_input_files(file)
    chart = teacher.get_by_role("dialog").locator("table").first
    expect(chart).to_contain_text("99 (1 student)")
    assert chart.evaluate("chart => chart.offsetWidth <= chart.parentElement.clientWidth")
    assert not violations(teacher, ["dark", "light"])
