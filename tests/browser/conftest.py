"""A real server and a real browser for the browser tests: Chromium, or the Firefox that $FIREFOX names."""

import os
import warnings
from urllib.parse import urlencode, urlsplit

import pytest
from playwright.sync_api import Error, expect, sync_playwright

from benchmarks.harness import launch_chromium, streamlit_server

expect.set_options(timeout=30_000)


def launch_firefox(playwright):
    """A stock Firefox, to which every name means loopback. .ci/firefox has the Playwright that can drive it."""
    return playwright.firefox.launch(
        channel="moz-firefox",
        executable_path=os.environ["FIREFOX"],
        firefox_user_prefs={"network.dns.forceResolve": "127.0.0.1"},
    )


@pytest.fixture(scope="module")
def browser():
    """It ends with its module, because no other test can use asyncio while Playwright runs."""
    with sync_playwright() as playwright:
        try:
            launched = launch_firefox(playwright) if "FIREFOX" in os.environ else launch_chromium(playwright)
        except Error as error:
            if os.environ.get("CI"):
                raise
            reason = f"BROWSER TESTS SKIPPED: install Chromium, or name it in $CHROMIUM ({error.message[:80]})"
            warnings.warn(reason, stacklevel=1)
            pytest.skip(reason)
        yield launched
        launched.close()


@pytest.fixture(scope="session")
def server():
    with streamlit_server() as running:
        yield running


@pytest.fixture
def visit(browser, server):
    """`visit("/batch", text="hi")` is a new visitor's page. A traceback, script error or foreign request fails."""
    pages, faults = [], []

    def note_error(error):
        if "establish a connection" not in str(error):  # Firefox counts a server that is away as a script's error.
            faults.append(str(error))

    def note_request(request):
        if request.url.startswith("http") and urlsplit(request.url).hostname != "127.0.0.1":
            faults.append(f"fetched {request.url}")

    def open_page(path="/", *, base=None, scheme="light", width=1440, height=900, **link):
        page = browser.new_context(viewport={"width": width, "height": height}, color_scheme=scheme).new_page()
        page.on("pageerror", note_error)
        page.on("request", note_request)
        pages.append(page)
        page.goto((base or server.url) + path + (f"?{urlencode(link)}" if link else ""))
        return page

    yield open_page
    for page in pages:
        faults += page.get_by_test_id("stException").all_inner_texts()
        faults += page.get_by_text("The fault is ours").all_inner_texts()
        page.context.close()
    assert not faults
