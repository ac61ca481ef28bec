from playwright.sync_api import expect

from tests.support import GPT2


def test_a_ragged_batch_is_fixed_in_one_click(visit):
    page = visit("/batch")
    page.get_by_label("Texts, one on each line").fill("a\na b c")
    expect(page.get_by_text("2 rows × 5 positions.")).to_be_visible()
    page.get_by_role("radio", name="None").click()
    page.get_by_role("button", name="Pad to the longest row").click()
    expect(page.get_by_text("2 of 10 positions")).to_be_visible()
    expect(page.locator(".vega-embed svg text", has_text="[PAD]")).to_have_count(2)


def test_a_wide_heat_map_scrolls_inside_a_phone_screen(visit):
    page = visit("/batch", width=390, checkpoint=GPT2)
    page.get_by_role("button", name="Pad with EOS").click()
    grid = page.locator(".st-key-heat_map_tensors_input_ids")
    expect(grid.locator("svg text", has_text="50256").first).to_be_attached()
    page.wait_for_function("grid => grid.clientWidth < 390 && grid.scrollWidth > 600", arg=grid.element_handle())


def test_an_uploaded_text_becomes_a_tokenizer_to_save_and_use(visit):
    page = visit("/build")
    page.get_by_role("button", name="Upload text").click()
    content = "red fox\nred hen\nold fox\nold hen\nred owl\n".encode("utf-16")
    page.locator("input[type=file]").first.set_input_files(
        {"name": "a.txt", "mimeType": "text/plain", "buffer": content}
    )
    expect(page.get_by_text("Not in the vocabulary: “owl”")).to_be_visible()
    page.keyboard.press("Escape")
    with page.expect_download() as saved:
        page.get_by_role("button", name="Save").click()
    assert saved.value.suggested_filename.endswith("tokenizer.zip")
    page.get_by_role("button", name="Use on every page").click()
    expect(page.get_by_label("Text", exact=True)).to_have_value("red owl")
    expect(page.locator("[data-token-id]")).to_have_count(2)
    assert page.locator("[data-token-id]").evaluate_all("all => all.map(one => one.dataset.tokenId)") == ["5", "1"]


def test_a_lesson_is_edited_answered_and_left_for_the_next(visit):
    page = visit("/learn")
    page.get_by_label("Text", exact=True).fill("hello")
    expect(page.locator("[data-token-id]")).to_have_count(1)
    page.get_by_label("Your prediction").fill("6")
    page.get_by_role("button", name="Check").click()
    expect(page.get_by_text("punctuation needs an ID as well")).to_be_visible()
    page.get_by_role("button", name="Next:").click()
    expect(page.get_by_role("heading", name="2. Words")).to_be_in_viewport()
    assert page.url.endswith("/learn?lesson=subwords")
    page.go_back()
    expect(page.get_by_role("heading", name="1. Why")).to_be_visible()
    expect(page.get_by_label("Text", exact=True)).to_have_value("hello")
