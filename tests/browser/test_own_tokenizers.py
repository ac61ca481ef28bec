"""Uploading, saving and comparing in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.browser.support import box, expect_ids
from tests.engine.own_files import MAKERS_FILES, ids, write
from tests.support import shared_data
from tokenloupe import load

MARKUP = "<img/src=//example.invalid/x>"


@pytest.mark.journey
def test_upload_then_save_and_nobody_else_sees_it(visit, tmp_path):
    page = visit("/tokenizer")
    page.get_by_role("tab", name="Load your own").click()
    page.locator("input[type=file]").set_input_files(
        write(tmp_path, {"vocab.txt": f"[UNK]\n[CLS]\n[SEP]\nhi\n{MARKUP}\n"})
    )
    page.get_by_role("button", name="Load", exact=True).click()
    expect(page.get_by_text("Loaded vocab.txt (yours).")).to_be_visible(timeout=90_000)
    page.get_by_role("tab", name="Vocabulary").click()
    expect(page.get_by_text(MARKUP).first).to_be_visible()
    page.get_by_role("tab", name="Save").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Save as a zip").click()
    download.value.save_as(tmp_path / "saved.zip")
    assert ids(load(tmp_path / "saved.zip"), "Hi you") == [1, 3, 0, 2]
    expect(visit("/tokenizer", checkpoint="vocab.txt (yours)").get_by_text("is no longer here")).to_be_visible()


def test_skeps_own_vocabulary_gives_paddlenlps_ids_on_explore(visit):
    _, path, text, expected = MAKERS_FILES["skep-english"]
    page = visit("/tokenizer")
    page.get_by_role("tab", name="Load your own").click()
    page.get_by_text("Preset, lower-casing").click()
    page.get_by_role("combobox", name="Preset").click()
    page.get_by_role("combobox", name="Preset").press_sequentially("SKEP", delay=100)
    page.get_by_role("option", name="SKEP (vocab.txt)").click()
    page.locator("input[type=file]").set_input_files(shared_data(path))
    expect(page.get_by_text("with preset=“skep”")).to_be_visible()
    page.get_by_role("button", name="Load", exact=True).click()
    expect(page.get_by_text("Loaded ernie_2.0_large_en.vocab.txt (skep)")).to_be_visible(timeout=90_000)
    page.get_by_role("link", name="Explore").click()
    box(page).fill(text)
    expect_ids(page, expected)
    box(page).fill("€5")  # BERT has the same vocabulary, but continues the word with ##5.
    expect_ids(page, [101, 1574, 1019, 102])


@pytest.mark.journey
def test_columns_follow_typing_and_fit_a_phone(visit):
    page = visit("/compare", width=390)
    page.get_by_label("Text", exact=True).fill(f"a puppeteer {MARKUP} " + "สวัสดี" * 20)
    expect(page.locator(".tl-differs .tl-column-source", has_text="puppeteer")).to_be_visible()
    columns = page.locator(".tl-columns-flow > .tl-column")
    assert columns.evaluate_all("all => all.every(column => column.getBoundingClientRect().right <= 390)")
    tops = "all => [...new Set(all.map(column => Math.round(column.getBoundingClientRect().top)))]"
    assert columns.evaluate_all(tops) == page.locator(".tl-columns-labels > .tl-column").evaluate_all(tops)
