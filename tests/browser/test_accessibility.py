"""axe-core finds nothing serious in our own components, and no page is wider than a phone."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.browser.support import open_tab, token
from tests.support import SMOLLM

OURS = '[data-testid^="stBidiComponent"]'
EVERY_KIND = {"text": "Unhappy 🦉 [SEP] a\u200b", "pair": "one two three four", "max_length": 12, "truncation": True}


def serious(page):
    page.wait_for_function("document.querySelector('.stApp').dataset.testScriptState === 'notRunning'")
    page.wait_for_function("document.getAnimations().every((one) => one.playState !== 'running')")
    found = Axe().run(page, context=OURS).response
    assert found["passes"]
    return [
        (violation["id"], violation["nodes"][0]["html"][:200], violation["nodes"][0]["failureSummary"])
        for violation in found["violations"]
        if violation["impact"] in ("serious", "critical")
    ]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_explore(visit, scheme):
    page = visit(scheme=scheme, **EVERY_KIND)
    token(page, 100).click()
    assert not serious(page)
    accent = page.locator(".tl-link:visible").first.evaluate("link => getComputedStyle(link).color")
    expect(page.get_by_role("radio", name="Pair", exact=True)).to_have_css("color", accent)
    for name in ("Pipeline", "Split", "Decode"):
        expect(open_tab(page, name).locator(".tl-line").first).to_be_visible()
        assert not serious(page)
    page = visit(scheme=scheme, checkpoint=SMOLLM, input="chat", padding="max_length", max_length=80, find="Nile")
    page.get_by_text("1 note").or_(page.get_by_text("2 notes")).click()
    assert not serious(page)


@pytest.mark.parametrize("path", ["/", "/batch", "/compare", "/dataset", "/tokenizer", "/build", "/learn"])
def test_every_page_in_both_themes_at_phone_width(visit, path):
    page = visit(path, width=390)
    expect(page.locator(f"{OURS}:visible, [data-testid=stMetric]").first).to_be_visible()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        expect(page.locator(".stApp")).to_have_css("color-scheme", scheme)
        assert not serious(page)
    assert page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth")
