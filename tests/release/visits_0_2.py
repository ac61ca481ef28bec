"""What a browser brings from release 0.2.0 (commit f475ea4): links, a tab's stored state, and a student's progress.

visits_0_2.json holds what that release showed and stored. To record it again, name a checkout of that release:

    python -m tests.release.visits_0_2 RELEASE_CHECKOUT
"""

import json
import sys
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from playwright.sync_api import expect, sync_playwright

from benchmarks.harness import free_port, launch_chromium, running
from tests.browser.support import IDS
from tests.release.questions import FILES, ROBERTA
from tests.release.questions_0_2 import CHAT, GPT2, SMOLLM, T5, TEMPLATE

RECORDED = Path(__file__).with_suffix(".json")
LESSONS = FILES / "lessons-2"
PROGRESS_KEY = "tokenloupe-progress-1"

# Between them, these have every parameter that the first release's links lack.
LINKS = {
    "target": {"checkpoint": T5, "input": "text", "text": "Owls sleep.", "text_target": "Eulen", "tab": "decode"},
    "pair": {"input": "pair", "text": "When?", "text_pair": "At night, at night.", "answer": "night", "occurrence": 1}
    | {"max_length": 8, "truncation": "only_second", "tab": "split", "split_at": "0:2"},
    "words": {"input": "words", "text": "Ouagadougou sleeps", "labels": "B-LOC O", "every_piece": "true"},
    "chat": {"checkpoint": SMOLLM, "messages": json.dumps(CHAT), "add_generation_prompt": "true", "view": "lanes"},
    "template": {"checkpoint": SMOLLM, "input": "chat", "messages": json.dumps(CHAT), "chat_template": TEMPLATE}
    | {"tools": "[]", "sanitize_control_tokens": "true", "colour_by": "word"},
    "completion": {"checkpoint": GPT2, "prompt": "Q:\r\nA:", "completion": " Hi", "escapes": "true", "find": "Hi"},
    "ids": {"checkpoint": ROBERTA, "input": "ids", "ids": "[0, 31414, 2, 1]", "labels": "[-100, 31414, 2, -100]"}
    | {"attention_mask": "[1, 1, 1, 0]", "text": "Hello"},
    "presenting": {"text": "owls sleep", "present": "true", "hide": "masks", "view": "prose"},
}
# On each page, the boxes that are typed into and the switches that are clicked, all by their labels.
PAGES = {
    "batch": ({"Texts, one on each line": "owls\nhunt at night"}, []),
    "compare": ({"Text": "kept for comparing"}, ["Show IDs"]),
    "build": ({"Training texts, one on each line": "owls hunt\nowls sleep"}, ["Lower-case"]),
}


def settled(page, script):
    """A script's value, once it has one that stays the same for two seconds."""
    value = None
    while not value or value != page.evaluate(script):
        value = page.evaluate(script)
        page.wait_for_timeout(2000)
    return value


def _follow_links(browser, base):
    for name, link in LINKS.items():
        page = browser.new_context(viewport={"width": 1440, "height": 900}).new_page()
        page.goto(f"{base}/?{urlencode(link)}")
        shown = {"ids": settled(page, IDS), "stored": json.loads(settled(page, "sessionStorage.tokenloupe"))}
        if not link.get("present"):
            page.get_by_role("button", name="Share").click()
            shown["shared"] = urlsplit(page.get_by_test_id("stPopoverBody").locator("code").inner_text()).query
        yield name, shown
        page.context.close()


def use_pages(page, base):
    for path, (boxes, switches) in PAGES.items():
        page.goto(f"{base}/{path}")
        for label, text in boxes.items():
            page.get_by_label(label, exact=True).fill(text)
        for label in switches:
            page.get_by_text(label, exact=True).click()
        settled(page, "sessionStorage.tokenloupe")
    return json.loads(page.evaluate("sessionStorage.tokenloupe"))


def _study(page, base):
    for lesson, guesses in (("ids", ["7"]), ("receipts", ["1", "4"])):
        page.goto(f"{base}/learn?lesson={lesson}&seed=7")
        for guess in guesses:
            page.get_by_role("textbox", name="Your prediction").first.fill(guess)
            page.get_by_role("button", name="Check").first.click()
            expect(page.get_by_text("Try once more" if guess == "1" else "Right").first).to_be_visible()
            progress = settled(page, f"localStorage['{PROGRESS_KEY}']")
    return {"progress": json.loads(progress), "figures": page.get_by_text("Figures:").inner_text()}


@contextmanager
def release_in_browser(playwright, checkout):
    """A browser, and the address of the app that this checkout serves."""
    port = free_port()
    command = [sys.executable, "-m", "tokenloupe", f"--port={port}", "--no-browser", f"--lessons={LESSONS.resolve()}"]
    with running(command, port, environment={"PYTHONPATH": str(checkout)}, folder=checkout) as server:
        yield launch_chromium(playwright), server.url


def write_visits(path, visits):
    lines = [f"{json.dumps(name)}: {json.dumps(value)}" for name, value in visits.items()]
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright, release_in_browser(playwright, Path(sys.argv[1])) as (browser, base):
        visits = dict(_follow_links(browser, base))
        visits["pages"] = use_pages(browser.new_page(), base)
        visits["lesson"] = _study(browser.new_page(), base)
    write_visits(RECORDED, visits)
