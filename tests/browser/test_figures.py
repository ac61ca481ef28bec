"""Static drawings as a browser renders them, the example notebook, and the Figure menu."""

import struct

import nbformat
import pytest
from axe_playwright_python.sync_playwright import Axe
from nbclient import NotebookClient
from playwright.sync_api import expect

from tests.support import BERT, GPT2, ROBERTA, ROOT, SMOLLM, XLMR, loaded

SCRIPTS = "WWW mmm 欢迎光临 こんにちは 안녕하세요 مرحبا بالعالم שלום สวัสดีครับ नमस्ते வணக்கம் Привет 🦉👩‍🔬 ½ ™ ⟹"
OVERFLOWS = """() => {
  const inside = (inner, outer) => inner.left >= outer.left - 0.5 && inner.right <= outer.right + 0.5;
  const box = (element) => element.getBoundingClientRect();
  const frame = (text) => text.closest("[data-token-id]")?.querySelector("rect") ?? text.closest("svg");
  return [...document.querySelectorAll("text")].filter((text) => !inside(box(text), box(frame(text))))
    .map((text) => text.textContent);
}"""


@pytest.fixture
def blank(browser):
    page = browser.new_page()
    yield page
    page.close()


@pytest.mark.parametrize("name", [BERT, GPT2, XLMR])
def test_every_script_fits_its_box(blank, name):
    blank.set_content(loaded(name).inspect(SCRIPTS).to_svg())
    assert blank.locator("text").count() > 30
    assert blank.evaluate(OVERFLOWS) == []


def test_the_notebook_runs_and_reads_on_light_and_dark(blank, tmp_path, monkeypatch):
    for name in (BERT, ROBERTA, SMOLLM):
        loaded(name)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    notebook = nbformat.read(ROOT / "docs" / "notebook.ipynb", as_version=4)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output["data"] for cell in notebook.cells for output in cell.get("outputs", ()) if "data" in output]
    assert all(len(output["text/plain"]) < 200 for output in outputs)
    html = "".join(output.get("text/html", "") for output in outputs)
    requests = []
    blank.on("request", requests.append)
    for colours in ("background:#fff;color:#212121", "background:#111;color:#eee"):
        blank.set_content(f'<body style="{colours}">{html}</body>')
        expect(blank.locator('[data-token-id="30522"]')).to_contain_text("tokenloupe")
        expect(blank.get_by_text("eos-not-trained")).to_be_visible()
        assert Axe().run(blank, options={"runOnly": ["color-contrast"]}).violations_count == 0
    assert requests == []


def test_the_menu_gives_the_current_figure_as_svg_png_and_a_copy(visit):
    page = visit("/batch")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_label("Texts, one on each line").fill("zebra\na")
    page.get_by_text("Figure", exact=True).click()
    files = {}
    for kind in ("SVG", "PNG"):
        with page.expect_download() as download:
            page.get_by_role("button", name=f"Download {kind}").click()
        files[kind] = download.value.path().read_bytes()
    assert b">zebra<" in files["SVG"]
    width = page.get_by_alt_text("Preview of the figure").evaluate("image => image.naturalWidth")
    assert struct.unpack(">I", files["PNG"][16:20]) == (3 * width,)
    page.get_by_role("button", name="Copy image").click()
    expect(page.get_by_text("Copied.")).to_be_visible()
    assert page.evaluate("async () => (await navigator.clipboard.read())[0].types") == ["image/png"]


def downloaded_figure(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="Download SVG").click()
    return download.value.path().read_text(encoding="utf-8")


def test_a_presented_figure_gives_nothing_away_and_escape_closes_only_the_menu(visit):
    page = visit(text="unhappiness", pair="a", present="true", hide="ids")
    expect(page.get_by_text("Second text", exact=True)).to_be_visible()
    page.get_by_text("Figure", exact=True).click()
    figure = downloaded_figure(page)
    assert ">##iness<" in figure and ">9961<" not in figure and ">1<" in figure
    page.keyboard.press("Escape")
    expect(page.get_by_alt_text("Preview of the figure")).to_be_hidden()

    page.get_by_text("Split", exact=True).click()
    expect(page.get_by_text("Step 1 of")).to_be_visible()
    expect(page.locator(".tl-budget")).to_be_hidden()
    page.locator("summary:visible", has_text="Figure").click()
    preview = page.get_by_alt_text("Preview of the figure")
    first_step = preview.get_attribute("src")
    assert ">##iness<" not in downloaded_figure(page)
    page.get_by_role("button", name="Show all").click()
    expect(preview).not_to_have_attribute("src", first_step)
    assert ">##iness<" in downloaded_figure(page)


def test_escape_in_a_select_box_does_not_end_presenting(visit):
    page = visit(input="chat", checkpoint=SMOLLM, present="true")
    page.get_by_role("combobox", name="Role 1").click()
    expect(page.get_by_role("option", name="system", exact=True)).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.get_by_role("option", name="system", exact=True)).to_be_hidden()
    page.get_by_text("Hide IDs").click()
    page.wait_for_function("sessionStorage.tokenloupe?.includes('input_ids')")
    expect(page.get_by_test_id("stSidebar")).to_be_hidden()
    page.keyboard.press("Escape")
    expect(page.get_by_test_id("stSidebar")).to_be_visible()
