"""Every tab follows the keyboard over the live channel, and a click on it acts on what was typed last."""

import ast
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.support import box, count_runs, open_tab, wait_for_rest

HELD_OUT = "Held-out texts, to try the vocabulary on"


def opened(visit, path, tab):
    """The page, the tab's panel, and the messages that the page sends to Streamlit from now on."""
    page = visit(path)
    requests = count_runs(page)
    page.reload()
    panel = open_tab(page, tab)
    wait_for_rest(page)
    assert requests
    requests.clear()
    return page, panel, requests


@pytest.mark.parametrize(
    ("path", "tab", "label", "shown"),
    [
        ("/", "Pipeline", "Text", "##bra"),
        ("/", "Split", "Text", "The word to split is “quobra”"),
        ("/", "Decode", "Text", "[CLS] quobra [SEP]"),
        ("/", "Code", "Text", '"Quobra"'),
        ("/batch", "Code", "Texts, one on each line", '"Quobra"'),
        ("/tokenizer", "Vocabulary", "Search", "No entry matches"),
        ("/tokenizer", "Add tokens", "New pad token", "Quobra, ID 30522"),
        ("/build", "Size against length", HELD_OUT, "The texts have changed"),
    ],
)
def test_a_tab_follows_typing_without_a_streamlit_run(visit, path, tab, label, shown):
    page, panel, requests = opened(visit, path, tab)
    box(page, label).fill("Quobra")
    expect(panel).to_contain_text(shown)
    page.wait_for_timeout(500)
    assert not requests


def test_code_is_copied_and_downloaded_as_it_was_typed(visit):
    page, panel, _ = opened(visit, "/", "Code")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    text = "<b>a</b>  'مرحبا' \"c\"\n# 1"
    box(page).fill(text)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the code").click()
    saved = Path(download.value.path()).read_text(encoding="utf-8")
    assert text in [node.value for node in ast.walk(ast.parse(saved)) if isinstance(node, ast.Constant)]
    panel.get_by_role("button", name="Copy").click()
    expect(panel.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == saved.removesuffix("\n")


def test_code_is_selected_where_there_is_no_clipboard(visit):
    page, panel, _ = opened(visit, "/", "Code")
    page.evaluate("Object.defineProperty(navigator, 'clipboard', { value: undefined })")
    panel.get_by_role("button", name="Copy").click()
    expect(panel.get_by_role("button", name="Now press Ctrl+C")).to_be_visible()
    assert page.evaluate("`${getSelection()}`").startswith("from transformers import")


def test_the_actions_under_add_tokens_come_and_go_with_the_change(visit):
    page, panel, _ = opened(visit, "/tokenizer", "Add tokens")
    save, tokens = panel.get_by_role("button", name="Save as a zip"), box(page, "New tokens, one on each line")
    expect(save).to_be_hidden()
    tokens.fill("quobra")
    panel.get_by_text("The same in Python").click()
    tokens.fill("zorp")
    expect(panel.get_by_role("group", name="Python code")).to_contain_text('AddedToken("zorp")')
    with page.expect_download() as download:
        save.click()
    assert download.value.suggested_filename == "bert-base-uncased-edited-tokenizer.zip"
    with zipfile.ZipFile(download.value.path()) as saved:
        assert b'"zorp"' in saved.read(next(name for name in saved.namelist() if name.endswith("tokenizer.json")))
    tokens.fill("x" * 5_000)
    expect(panel).to_contain_text("cannot be a token")
    expect(save).to_be_hidden()


def test_curves_are_dimmed_until_they_are_drawn_for_the_new_texts(visit):
    page, panel, _ = opened(visit, "/build", "Size against length")
    curves, again = page.locator(".st-key-curves"), panel.get_by_role("button", name="Draw the curves again")
    box(page, HELD_OUT).fill("")
    expect(curves).to_have_css("opacity", "0.35")
    again.click()
    expect(panel).to_contain_text("Type a held-out text above")
    box(page, HELD_OUT).fill("walking")
    again.click()
    expect(panel).to_contain_text("Each point is a vocabulary")
    expect(again).to_be_hidden()
    expect(curves).to_have_css("opacity", "1")
