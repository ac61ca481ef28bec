"""Every visible control shows the setting that is in force: on seeded walks over all pages, and on a slow line."""

import random
import re

import pytest
from playwright.sync_api import expect

from tests.support import BERT, ROBERTA

PAGES = ["Explore", "Batch", "Compare", "Dataset", "Tokenizer", "Build", "Learn"]
AT_REST = """() => document.querySelector('.stApp')?.dataset.testScriptState === 'notRunning'
  && !document.querySelector('[data-stale=true]')"""
# By label: what each control of the sidebar shows.
SHOWN = """() => {
  const shown = {};
  const sidebar = document.querySelector('[data-testid=stSidebar]');
  for (const group of sidebar.querySelectorAll('[role=radiogroup]'))
    shown[group.ariaLabel] = group.querySelector('[aria-checked=true], label:has(:checked)')?.innerText.trim() ?? null;
  for (const input of sidebar.querySelectorAll('input:not([type=radio], [type=range], [type=file])'))
    shown[input.ariaLabel ?? input.labels[0]?.innerText] = input.type === 'checkbox' ? input.checked : input.value;
  return shown;
}"""
NAMES = {BERT: "bert-base-uncased · WordPiece", ROBERTA: "roberta-base · BPE"}
LABELS = {
    "Explore": {"Checkpoint", "Max length", "Keep", "Padding"},
    "Batch": {"Checkpoint", "Max length", "Truncation", "Keep", "Padding"},
    "Compare": {"Checkpoint"},
    "Dataset": {"Checkpoint"},
    "Tokenizer": {"Checkpoint"},
    "Build": {"Kind of vocabulary", "Lower-case"},
    "Learn": set(),
}
"""The controls that each page must show, so that the comparison cannot pass for want of any."""


def in_force(page):
    """What each control should show, worked out from the state that the server sent the tab to keep."""
    states = page.evaluate("JSON.parse(sessionStorage.tokenloupe ?? '{}').states ?? {}")
    workspace, build = states.get("Workspace", {}), states.get("BuildState", {})
    settings = workspace.get("settings", {})
    end = "Tail" if settings.get("truncation_side") == "left" else "Head"
    cuts_nothing = settings.get("max_length") and settings.get("padding")
    default = "Not set (default)" if cuts_nothing else "Cut the longer text (default)"
    return {
        "Checkpoint": NAMES.get(workspace.get("checkpoint")),
        "Max length": str(settings.get("max_length", "")),
        "Truncation": "longest_first" if settings.get("truncation") else default,
        "Keep": "Windows" if settings.get("return_overflowing_tokens") else end,
        "Stride": str(settings.get("stride", 0)),
        "Padding": {"max_length": "Max length"}.get(settings.get("padding")),
        "Multiple of": str(settings.get("pad_to_multiple_of", "")),
        "Side": settings.get("padding_side", "right").title(),
        "Kind of vocabulary": "BPE",
        "Vocabulary size": str(build.get("subword_size", 300)),
        "Lower-case": build.get("lowercase", True),
    }


def expect_truth(page, title, walked):
    for _ in range(150):
        page.wait_for_timeout(100)
        page.wait_for_function(AT_REST)
        shown, wanted = page.evaluate(SHOWN), in_force(page)
        wrong = {
            label: (shown[label], wanted[label]) for label in shown.keys() & wanted if shown[label] != wanted[label]
        }
        if not wrong and shown.keys() >= LABELS[title]:
            return shown
    pytest.fail(f"After {walked}, these show one value while another is in force: {wrong}. All shown: {shown}")


def change_a_control(page, shown, choose):
    """Returns the control's label and what it should show from now on."""
    sidebar = page.get_by_test_id("stSidebar")
    label = choose(sorted(shown.keys() & {"Checkpoint", "Keep", "Stride", "Side", "Max length", "Vocabulary size"}))
    if label in ("Keep", "Side"):
        value = choose(["Head", "Tail", "Windows"] if label == "Keep" else ["Left", "Right"])
        sidebar.get_by_role("radio", name=value, exact=True).click()
    elif label == "Checkpoint":
        value = NAMES[choose([BERT, ROBERTA])]
        sidebar.get_by_role("combobox", name="Checkpoint").click()
        page.get_by_role("option", name=value, exact=True).click()
    else:
        value = str(choose({"Stride": range(1, 6), "Max length": range(12, 20)}.get(label, range(100, 200))))
        sidebar.get_by_label(label, exact=True).fill(value)
        page.keyboard.press("Enter")
    for _ in range(150):
        if in_force(page)[label] == value:
            return label, value
        page.wait_for_timeout(100)
    pytest.fail(f"{label} was set to {value}, which did not come into force")


@pytest.mark.parametrize("seed", [1, 2])
def test_every_control_shows_the_setting_in_force(visit, seed):
    chance = random.Random(seed)
    windows = {"truncation": "true", "max_length": 12, "return_overflowing_tokens": "true", "stride": 5}
    page = visit(checkpoint=ROBERTA, text="word " * 20, padding="max_length", padding_side="left", **windows)
    walked, shown = [], expect_truth(page, "Explore", [])
    for title in ["Batch", "Explore", *chance.sample(PAGES, len(PAGES)), "Explore", "Batch", "Explore"]:
        before = in_force(page)
        page.get_by_role("link", name=title, exact=True).first.click()
        expect(page.locator('a[aria-current="page"]').first).to_have_text(title)
        walked.append(title)
        if chance.random() < 0.25:
            expect_truth(page, title, walked)
            page.reload()
            walked.append("reload")
        shown = expect_truth(page, title, walked)
        assert in_force(page) == before, walked
        if LABELS[title] and chance.random() < 0.5:
            walked.append(change_a_control(page, shown, chance.choice))
            expect_truth(page, title, walked)


def run_again(page):
    """Have Streamlit run the page once more, without moving the focus."""
    button = page.get_by_role("button", name="Start over")
    clear = page.get_by_role("button", name="Clear everything")
    was_open = clear.count()
    button.dispatch_event("click")
    expect(clear).to_have_count(1 - was_open)
    page.wait_for_function(AT_REST)


def test_controls_whose_scripts_arrive_after_a_second_run_show_the_settings_and_change_none(visit):
    page = visit("/batch", checkpoint=ROBERTA, max_length=12, padding="max_length", pad_to_multiple_of=4)
    expect_truth(page, "Batch", [])
    before, held = in_force(page), []
    page.route(re.compile(r"/(ButtonGroup|Checkbox|NumberInput|Selectbox)\.[^/]+\.js"), lambda late: held.append(late))
    page.reload()
    run_again(page)
    run_again(page)
    assert held
    for late in held:
        late.continue_()
    expect_truth(page, "Batch", ["late scripts"])
    run_again(page)
    expect_truth(page, "Batch", ["late scripts", "a run"])
    assert in_force(page) == before


@pytest.mark.parametrize("link", [{}, {"pad_to_multiple_of": 4}], ids=["empty", "filled"])
def test_a_run_leaves_a_half_typed_number_alone(visit, link):
    page = visit("/batch", max_length=12, padding="max_length", **link)
    expect_truth(page, "Batch", [])
    multiple = page.get_by_test_id("stSidebar").get_by_label("Multiple of", exact=True)
    multiple.fill("1")
    run_again(page)
    expect(multiple).to_have_value("1")


def test_controls_show_the_settings_after_a_button_changes_the_page_and_after_going_back(visit):
    page = visit("/batch", checkpoint=ROBERTA, max_length=12, padding="max_length", pad_to_multiple_of=4)
    expect_truth(page, "Batch", [])
    before, current = in_force(page), page.locator('a[aria-current="page"]').first
    page.get_by_role("button", name="Check a printed batch in Explore").click()
    expect(current).to_have_text("Explore")
    expect_truth(page, "Compare", ["a button"])  # Pasted IDs have no settings, so only the checkpoint must show.
    page.go_back()
    expect(current).to_have_text("Batch")
    expect_truth(page, "Batch", ["a button", "back"])
    assert in_force(page) == before


def test_typing_a_name_as_the_picker_lists_it_and_pressing_enter_picks_that_checkpoint(visit):
    page = visit(text="Owls")
    picker = page.get_by_role("combobox", name="Checkpoint")
    picker.click()
    picker.fill("all-MiniLM-L6-v2")
    picker.press("Enter")
    page.wait_for_function("sessionStorage.tokenloupe?.includes('sentence-transformers/all-MiniLM-L6-v2')")
    expect(page.get_by_text("limit 256")).to_be_visible()
