"""Release 0.1.0's links, downloads and lesson file, in a browser. tests/release holds the rest of its answers."""

import csv
import json
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from benchmarks.harness import streamlit_server
from tests.browser.support import box, expect_ids
from tests.release.questions import FILES, ROBERTA
from tests.release.test_calls_and_commands import ANSWERS, differences

LESSONS = "ids subwords wordpiece special-tokens padding truncation decoding offsets families splits dataloader"
FOLLOW = "(link) => { history.pushState(null, '', link); dispatchEvent(new PopStateEvent('popstate')); }"
LINKS = [
    (
        {"checkpoint": ROBERTA, "text": "Hello", "pair": "world", "truncation": "true", "max_length": 6},
        [0, 31414, 2, 2, 8331, 2],
    ),
    (
        {"checkpoint": ROBERTA, "text": "Hello", "add_prefix_space": "true", "add_special_tokens": "false"}
        | {"colour_by": "id", "view": "compact", "escapes": "true"},
        [20920],
    ),
    (
        {"text": "a b c", "truncation": "true", "truncation_side": "left", "max_length": 4, "colour_by": "segment"},
        [101, 1038, 1039, 102],
    ),
    (
        {"text": "a b c", "max_length": 4, "return_overflowing_tokens": "true", "stride": 1, "view": "lanes"},
        [101, 1037, 1038, 102, 101, 1038, 1039, 102],
    ),
    (
        {"text": "a", "padding": "true", "pad_to_multiple_of": 4, "padding_side": "left", "pad_token": "[MASK]"},
        [103, 101, 1037, 102],
    ),
    (
        {"text": "a [SEP]", "split_special_tokens": "true", "is_split_into_words": "true"}
        | {"return_token_type_ids": "false", "max_length": "nonsense"},
        [101, 1037, 1031, 19802, 1033, 102],
    ),
]


@pytest.mark.parametrize(("link", "ids"), LINKS)
def test_a_share_link(visit, link, ids):
    page = visit(**link)
    expect_ids(page, ids)
    expect(box(page)).to_have_value(link["text"])


def test_a_long_link_stands_after_a_hash(visit):
    link, ids = LINKS[0]
    expect_ids(visit(f"/#{urlencode(link)}"), ids)


def test_the_table_downloads(visit):
    page = visit(text="What is unhappiness?", pair="A state.", truncation="true", max_length=8)
    [row] = ANSWERS["hub"]["rows"]
    expect_ids(page, row["input_ids"])
    files = {}
    for kind in ("CSV", "JSON"):
        with page.expect_download() as download:
            page.get_by_role("button", name=f"Download {kind}").click()
        files[kind] = download.value.path().read_text(encoding="utf-8-sig")
    assert differences(ANSWERS["hub"], json.loads(files["JSON"])) == []
    columns = "position token input_ids attention_mask token_type_ids special_tokens_mask word_ids start end source"
    lines = list(csv.DictReader(files["CSV"].splitlines()))
    assert [lines[5][name] for name in columns.split()] == ["5", "a", "1037", "1", "1", "0", "0", "0", "1", "A"]
    assert [int(line["input_ids"]) for line in lines] == row["input_ids"]


@pytest.mark.parametrize("path", ["batch", "compare", "dataset", "tokenizer", "build"])
def test_a_page_keeps_its_address(visit, path):
    page = visit(f"/{path}")
    expect(page.locator(f'a[aria-current="page"][href$="/{path}"]').first).to_be_attached()


def test_lesson_links_by_name_and_number(visit):
    page = visit("/learn", lesson=6)
    expect(page.get_by_role("heading").filter(has_text="6. ").first).to_be_visible()
    for number, name in enumerate(LESSONS.split(), 1):
        # As Back and Forward do, which spares loading the app eleven times.
        page.evaluate(FOLLOW, f"?lesson={name}")
        expect(page.get_by_role("heading").filter(has_text=f"{number}. ").first).to_be_visible()


def test_a_lesson_file(visit):
    with streamlit_server(environment={"TOKENLOUPE_LESSONS": str(FILES / "lessons")}) as server:
        page = visit("/learn", base=server.url, lesson="prices")
        expect(page.get_by_text("Figures:")).to_have_text("Figures: $ 3 . 50; 6; 2; Pi; Big; 2 1.")
        expect_ids(page, [101, 1002, 1017, 1012, 102])
        expect(box(page)).to_have_value("$3.50")
        page.get_by_label("Your prediction").fill("1")
        page.get_by_role("button", name="Check").click()
        expect(page.get_by_text("BERT also cuts at punctuation")).to_be_visible()
