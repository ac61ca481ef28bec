import csv
import json

import pytest
from playwright.sync_api import expect

from components.explore.examples import EXAMPLES
from tests.browser.support import box, choose_kind, expect_ids, open_tab, open_tool, share_link, token
from tests.support import BERT, GPT2, SMOLLM, cases, loaded

MARKED_TEXT = """() => {
  const mark = document.querySelector('.tl-marks mark');
  const mirror = mark.closest('.tl-field').querySelector('.tl-mirror').firstChild;
  const { left, right } = mark.getBoundingClientRect();
  return [...mirror.data.matchAll(/./gu)].filter(({ index, 0: character }) => {
    const range = new Range();
    range.setStart(mirror, index);
    range.setEnd(mirror, index + character.length);
    const middle = range.getBoundingClientRect().left + range.getBoundingClientRect().width / 2;
    return left < middle && middle < right;
  }).join('');
}"""


def bert_ids(*inputs, **settings):
    return loaded(BERT).inspect(*inputs, **settings).rows[0].input_ids


@pytest.mark.journey
def test_typing_loses_no_key_and_keeps_cursor_undo_and_ime(visit):
    page = visit(text="end")
    box(page).press("Control+Home")
    typed = "The quick brown fox\njumps over "
    page.keyboard.type(typed, delay=7)
    expect_ids(page, bert_ids(typed + "end"))
    assert (box(page).input_value(), box(page).evaluate("box => box.selectionStart")) == (typed + "end", len(typed))

    if page.context.browser.browser_type.name == "chromium":  # No other lets a test drive its IME.
        ime = page.context.new_cdp_session(page)
        ime.send("Input.imeSetComposition", {"text": "ni", "selectionStart": 2, "selectionEnd": 2})
        expect_ids(page, bert_ids(typed + "niend"))
        ime.send("Input.insertText", {"text": "日"})
        expect_ids(page, bert_ids(typed + "日end"))

    # The browser makes at most one undo step of each key, and of each of the IME's two.
    for _ in range(len(typed) + 2):
        if box(page).input_value() != "end":
            page.keyboard.press("Control+z")
    expect(box(page)).to_have_value("end")
    expect_ids(page, bert_ids("end"))


@pytest.mark.parametrize("link", [{}, {"escapes": "true", "is_split_into_words": "true"}])
def test_pointing_links_tokens_and_characters_both_ways(visit, link):
    page = visit(text="🦉\u200b  unhappiness", **link)
    token(page, 3270).hover()
    assert page.evaluate(MARKED_TEXT) == "ha"
    expect(page.locator(".tl-detail")).to_contain_text("piece 2 of 4 in “unhappiness”")
    mark = page.locator(".tl-marks mark").bounding_box()
    page.mouse.move(mark["x"] + mark["width"] + 3, mark["y"] + mark["height"] / 2)
    expect(page.locator(".tl-pointed")).to_have_attribute("data-token-id", "9397")


@pytest.mark.journey
def test_dropped_tokens_stay_in_view_and_one_click_brings_them_back(visit):
    page = visit(text="a b c d", max_length=4)
    expect_ids(page, [101, 1037, 1038, 102])
    expect(page.locator(".tl-dropped .tl-piece")).to_have_text(["c", "d"])
    page.get_by_role("button", name="Set max length to 6").click()
    expect_ids(page, bert_ids("a b c d"))
    expect(page.get_by_label("Max length", exact=True)).to_have_value("6")


def test_an_error_offers_its_fix_and_keeps_the_text(visit):
    page = visit(checkpoint=GPT2, text="tea time", padding="max_length", max_length=5)
    expect(page.get_by_role("alert")).to_contain_text("no pad token")
    expect(page.get_by_role("button", name="Download CSV")).to_be_hidden()
    page.get_by_role("button", name="Pad with EOS").click()
    expect_ids(page, [660, 64, 640, 50256, 50256])
    box(page).evaluate("box => { box.value += '\\ud83e'; box.dispatchEvent(new Event('input')); }")
    expect(page.get_by_role("alert")).to_contain_text("lone surrogate")
    expect_ids(page, [])
    box(page).press("Control+End")
    box(page).press("Backspace")
    expect_ids(page, [660, 64, 640, 50256, 50256])


def test_bytes_are_grouped_under_their_character_and_hebrew_runs_right_to_left(visit):
    page = visit(checkpoint=GPT2, text="owl 🦉")
    expect(page.locator(".tl-character")).to_have_text(["🦉"])
    expect(page.locator(".tl-bytes .tl-piece")).to_have_text(["␣ F0 9F", "A6", "89"])
    page = visit(text="say אב now")
    lefts = [token(page, one).bounding_box()["x"] for one in bert_ids("say אב now")[1:-1]]
    assert lefts[0] < lefts[2] < lefts[1] < lefts[3]


def test_each_line_of_prose_has_its_own_direction(visit):
    page = visit(text="אב\nThe end.", view="prose")
    expect(page.locator(".tl-block")).to_have_count(2)
    assert page.locator(".tl-block").evaluate_all("blocks => blocks.map((block) => block.dir)") == ["rtl", "ltr"]


@pytest.mark.journey
def test_markup_stays_text_everywhere(visit):
    markup = "<img src=//example.invalid/a> ![b](http://example.invalid/b) <s>**c**</s> :red[d] 🦉"
    page = visit(text=markup, pair=markup, checkpoint=SMOLLM, max_length=9, view=markup)
    for name in ("Pipeline", "Split", "Decode", "Code"):
        expect(open_tab(page, name).locator(".tl-line, pre").first).to_be_visible()
        assert page.locator("img[src*=invalid], a[href*=invalid], s").count() == 0
    page = visit(checkpoint=markup)
    expect(page.get_by_role("alert")).to_contain_text(markup)


@pytest.mark.parametrize("text", ["a & b #c", "long text " * 900], ids=["query", "fragment"])
def test_text_enters_the_address_only_in_a_share_link(visit, server, text):
    page = visit(max_length=5, input="pair")
    box(page).fill(text)
    box(page, "Second text").fill("z")
    expect_ids(page, bert_ids(text, "z", max_length=5)[: 2 if len(text) > 99 else 5])
    link = share_link(page)
    assert "text=" not in page.url
    other = visit(link.removeprefix(server.url))
    expect(box(other)).to_have_value(text)
    expect(box(other, "Second text")).to_have_value("z")
    expect(other.get_by_label("Max length", exact=True)).to_have_value("5")


def test_downloads_hold_what_was_last_typed(visit):
    page = visit(text="old")
    box(page).fill("=Paris")
    expect_ids(page, bert_ids("=Paris"))
    expect(page.get_by_role("cell", name="Paris", exact=True)).to_be_visible()
    saved = {}
    for kind in ("CSV", "JSON"):
        with page.expect_download() as download:
            page.get_by_role("button", name=f"Download {kind}").click()
        saved[kind] = download.value.path().read_text(encoding="utf-8-sig")
    assert [line["source"] for line in csv.DictReader(saved["CSV"].splitlines())] == ["", "'=", "Paris", ""]
    assert json.loads(saved["JSON"]) == loaded(BERT).inspect("=Paris").to_dict()


def test_every_token_of_a_long_text_can_be_reached(visit):
    page = visit(text="a")
    box(page).fill("first " + "word " * 5_000 + "middle " + "word " * 5_000 + "last")
    expect(page.locator(".tl-budget")).to_contain_text("10,005 tokens")
    assert page.locator("[data-token-id]").count() < 2_000
    first, last = bert_ids("first last")[1:3]
    scroller, seen = page.locator(".tl-scroller"), set()
    in_view = """(view) => {
      const { top, bottom } = view.getBoundingClientRect();
      const isInView = (box) => box.bottom > top && box.top < bottom;
      const tokens = [...view.querySelectorAll('.tl-token')];
      return tokens.filter((one) => isInView(one.getBoundingClientRect())).map((one) => one.token.place);
    }"""
    scroller.evaluate("view => view.scrollTop = view.scrollHeight / 2 - 2000")
    expect(token(page, first)).to_be_hidden()
    for _ in range(200):
        seen.update(scroller.evaluate(in_view))
        if max(seen) > 6_500:
            break
        scroller.evaluate("view => view.scrollTop += 200")
        page.wait_for_function("""() => {
          const bottom = (selector) => document.querySelector(selector).getBoundingClientRect().bottom;
          return bottom('.tl-flow') >= bottom('.tl-scroller');
        }""")
    assert seen == set(range(min(seen), max(seen) + 1)) and min(seen) < 5_002 < 6_500 < max(seen)
    scroller.evaluate("view => view.scrollTop = view.scrollHeight")
    expect(token(page, last)).to_be_in_viewport()
    token(page, last).press("Home")
    expect(token(page, 101)).to_be_focused()
    page.get_by_role("region", name="ID table").evaluate("view => view.scrollTop = view.scrollHeight")
    page.get_by_role("region", name="ID table").scroll_into_view_if_needed()
    expect(page.get_by_role("cell", name="10004", exact=True)).to_be_in_viewport()


def test_from_the_box_to_the_steps_by_keyboard_alone(visit):
    page = visit(text="a puppeteer")
    expect_ids(page, bert_ids("a puppeteer"))
    box(page).focus()
    for key in ("Tab", "Tab", "ArrowRight", "ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
    expect(page.get_by_role("option", name="##eer, ID 11510, continues the word, attention 1, type 0")).to_be_focused()
    assert page.evaluate(MARKED_TEXT) == "eer"
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Restart").press("Enter")
    page.get_by_role("button", name="Next").press("Enter")
    expect(page.locator(".tl-steps .tl-line-note:visible")).to_have_count(2)
    token(page, 1037).click()
    expect(page.get_by_text("The word to split is “a”.")).to_be_visible()


def test_the_open_tab_follows_typing_and_the_table_returns(visit):
    page = visit(text="one", pair="the red kite")
    panel = open_tab(page, "Decode")
    box(page).fill("Two")
    expect(panel).to_contain_text("[CLS] two [SEP]")
    page.get_by_role("button", name="Answer span").click()
    box(page, "Answer").fill("red kite")
    expect(page.get_by_text("start position 4, end position 5")).to_be_visible()
    expect(open_tab(page, "Table").get_by_role("cell", name="Two", exact=True)).to_be_visible()


@pytest.mark.journey
def test_chat_is_one_click_from_a_checkpoint_without_a_template(visit):
    page = visit()
    choose_kind(page, "Chat")
    page.get_by_role("button", name="Switch to SmolLM2").click()
    box(page, "Message 2").fill("🦉 Hello there")
    expect(page.locator(".tl-trained .tl-piece").last).to_have_text("<|im_end|>")
    page.locator(".tl-trained", has_text="there").hover()
    assert page.evaluate(MARKED_TEXT) == " there"
    page.get_by_role("button", name="Lanes").click()
    expect(page.locator('.tl-trained [data-lane="labels"]').last).to_have_text("2")


@pytest.mark.journey
def test_a_pasted_batch_shows_its_three_faults(visit):
    page = visit(input="ids", checkpoint=GPT2)
    box(page, "IDs").fill(EXAMPLES["What is wrong with this batch?"].input.ids)
    for code in ("doubled-special-token", "eos-not-trained", "reply-truncated"):
        expect(page.locator(f'[data-finding="{code}"]')).to_be_visible()
    expect(page.locator(".tl-summary")).to_contain_text("Read as causal training")
    expect(page.locator('.tl-faulty[data-lane="labels"]')).to_have_text(["-100", "4539"])


def test_a_trainers_packed_batch_is_drawn_apart_and_only_a_masked_end_raises_an_alarm(visit):
    recorded = {case["name"]: case for case in cases("batches")}
    page = visit(input="ids", checkpoint=SMOLLM)
    box(page, "IDs").fill(recorded["sft-packed-chats"]["printed"])
    expect(page.locator(".tl-summary")).to_contain_text("examples packed into")
    expect(page.locator(".tl-row-title").nth(1)).to_contain_text("example 2 of", ignore_case=True)
    assert page.locator("[data-severity=error], [data-severity=warning]").count() == 0
    box(page, "IDs").fill(recorded["packed-first-end-masked"]["printed"])
    expect(page.locator('[data-finding="eos-not-trained"]')).to_contain_text("example 1", ignore_case=True)


def test_an_error_below_the_fold_has_a_sign_that_leads_to_it(visit):
    rows = [[*range(1000, 1030), 50256]] * 8
    batch = {"input_ids": rows, "labels": [[*row[:-1], -100] for row in rows]}
    page = visit(input="ids", checkpoint=GPT2)
    page.set_viewport_size({"width": 1280, "height": 800})
    box(page, "IDs").fill(json.dumps(batch, indent=1))
    error, sign = page.locator('[data-finding="eos-not-trained"]'), page.get_by_role("button", name="1 error")
    expect(sign).to_be_in_viewport(ratio=1)
    expect(error).not_to_be_in_viewport(ratio=0.5)
    sign.click()
    expect(error).to_be_in_viewport(ratio=1)
    expect(sign).to_be_hidden()


def test_a_jump_past_a_warning_takes_its_sign_away_and_a_jump_back_returns_it(visit):
    page = visit(text="🦉 " + "word " * 150, width=1366, height=450)
    warning, sign = page.locator('[data-severity="warning"]'), page.get_by_role("button", name="1 warning")
    open_tab(page, "Pipeline").get_by_text("Post-processor").wait_for()
    for place, has_sign in [(0, True), (100_000, False), (0, True)]:
        page.get_by_test_id("stMain").evaluate("(main, top) => main.scrollTo(0, top)", place)
        expect(warning).not_to_be_in_viewport()
        expect(sign).to_be_visible(visible=has_sign)


def test_the_lines_of_a_round_trip_start_in_one_column(visit):
    bodies = open_tab(visit(text="Café 🦉"), "Decode").locator(".tl-line-body")
    expect(bodies).to_have_count(3)
    assert len({body.bounding_box()["x"] for body in bodies.all()}) == 1


def test_find_shows_a_markers_ids_alone_and_in_place(visit):
    page = visit(checkpoint=GPT2, text="Q ### Reply: a")
    open_tool(page, "Find")
    box(page, "Find").fill("### Reply:")
    expect(page.locator(".tl-line .tl-token:first-child .tl-lane")).to_have_text(["21017", "44386"])
    expect(page.locator(".tl-mark-found").first).to_have_attribute("data-token-id", "44386")


def test_folded_padding_leaves_the_text_in_view_and_an_element_for_each_position(visit):
    padding = {"padding": "max_length", "padding_side": "left", "pad_token": "<|endoftext|>"}
    page = visit(checkpoint=GPT2, text="tea time", **padding)
    expect_ids(page, [50256] * 1_021 + [660, 64, 640])
    expect(token(page, 640)).to_be_in_viewport()
    page.get_by_text("… 1,017 more …").click()
    expect(page.locator(".tl-token")).to_have_count(1_024)
    page.get_by_role("button", name="Fold padding").click()
    expect(page.locator(".tl-token")).to_have_count(8)


def test_the_tokens_follow_the_max_length_while_it_is_dragged(visit):
    page = visit(text="a b c d e f g h i j")
    expect_ids(page, bert_ids("a b c d e f g h i j"))
    slider = page.get_by_role("slider", name="Drag the max length").bounding_box()
    page.mouse.move(slider["x"] + slider["width"] - 5, slider["y"] + slider["height"] / 2)
    page.mouse.down()
    page.mouse.move(slider["x"] + slider["width"] / 3, slider["y"] + slider["height"] / 2, steps=8)
    length = int(box(page, "Max length").input_value())
    assert 3 < length < 10
    expect_ids(page, bert_ids("a b c d e f g h i j", max_length=length))
    page.mouse.up()
    box(page, "Max length").fill("0")
    page.keyboard.press("Tab")
    expect(box(page, "Max length")).to_have_value(str(length))
    assert f"max_length={length}" in share_link(page)


def test_presenting_fits_a_projector_and_hides_what_the_class_is_to_guess(visit):
    pair = EXAMPLES["Which text of a pair is cut?"].input
    page = visit(text=pair.text, pair=pair.text_pair, max_length=14)
    page.set_viewport_size({"width": 1280, "height": 720})
    page.get_by_role("button", name="Present").click()
    page.get_by_text("Hide IDs").click()
    expect(page.locator('[data-lane="input_ids"]').first).to_have_css("color", "rgba(0, 0, 0, 0)")
    expect(page.get_by_test_id("stSidebar")).to_be_hidden()
    scrollers = "[...document.querySelectorAll('[data-testid=stMain], .tl-scroller')]"
    fits = f"{scrollers}.every((one) => one.scrollHeight <= one.clientHeight)"
    page.wait_for_function(fits)
    assert token(page, 101).evaluate("token => parseFloat(getComputedStyle(token).fontSize)") > 18
    page.get_by_text("Split", exact=True).click()
    expect(page.get_by_text("Step 1 of")).to_be_visible()
    page.keyboard.press("ArrowRight")
    expect(page.get_by_text("Step 2 of")).to_be_visible()
    page.wait_for_function(fits)
    page.keyboard.press("Escape")
    expect(page.get_by_test_id("stSidebar")).to_be_visible()


def test_an_uploaded_file_keeps_its_line_ends(visit):
    page = visit(checkpoint=GPT2)
    open_tool(page, "Exact text")
    page.locator("input[type=file]").set_input_files({"name": "a.txt", "mimeType": "text/plain", "buffer": b"a\r\n"})
    expect_ids(page, [64, 201, 198])
    expect(box(page)).to_have_value("a\\r\n")


def test_examples_replace_the_text_and_it_follows_to_other_pages_but_not_to_other_visitors(visit):
    page = visit()
    box(page).fill("something else")
    page.get_by_role("button", name="Examples").click()
    page.get_by_role("menuitem", name="Padding").click()
    expect(box(page)).to_have_value("Short and sweet.")
    page.get_by_role("button", name="Undo").click()
    expect_ids(page, bert_ids("something else"))
    box(page).fill("private words")
    expect_ids(page, bert_ids("private words"))
    page.get_by_role("link", name="Compare").click()
    expect(page.locator(".tl-token-view")).to_have_count(0)
    expect(box(page)).to_have_value("private words")
    page.get_by_role("link", name="Explore").click()
    expect_ids(page, bert_ids("private words"))
    expect(box(visit())).not_to_have_value("private words")
