"""What a browser brings from release d7db560: links, a tab's stored state, and a student's progress and place.

visits_d7db560.json holds what that release showed and stored. To record it again, name a checkout of that release:

    python -m tests.release.visits_d7db560 RELEASE_CHECKOUT
"""

import json
import sys
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from playwright.sync_api import expect, sync_playwright

from tests.browser.support import IDS, share_link
from tests.release.questions_0_2 import BATCH, CHAT, GPT2, SMOLLM
from tests.release.questions_d7db560 import GREETING
from tests.release.visits_0_2 import PROGRESS_KEY, release_in_browser, settled, use_pages, write_visits

RECORDED = Path(__file__).with_suffix(".json")
PLACE_KEY = "tokenloupe-place-1"

# Between them, these have the parameters that the earlier releases' links lack.
LINKS = {
    "variables": {"checkpoint": SMOLLM, "messages": json.dumps(CHAT), "chat_template": GREETING}
    | {"variables": '{"greeting": "Hello"}'},
    "preference": {"checkpoint": SMOLLM, "prompt": "The sky is", "completion": " blue.", "rejected": " loud."}
    | {"trainer": "trl"},
    "objective": {"checkpoint": GPT2, "ids": json.dumps(BATCH), "objective": "causal"},
    "lists": {"text": '["Owls hunt.", "Why?"]', "pair": '["At night.", "Mice."]', "lists": "text,pair"},
}


def _follow_links(browser, base):
    for name, link in LINKS.items():
        page = browser.new_context(viewport={"width": 1440, "height": 900}).new_page()
        page.goto(f"{base}/?{urlencode(link)}")
        shown = {"ids": settled(page, IDS), "stored": json.loads(settled(page, "sessionStorage.tokenloupe"))}
        yield name, shown | {"shared": urlsplit(share_link(page)).query}
        page.context.close()


def _study(page, base):
    page.goto(f"{base}/learn?lesson=ids&seed=7")
    page.get_by_role("textbox", name="Your prediction").first.fill("7")
    page.get_by_role("button", name="Check").first.click()
    progress = settled(page, f"localStorage['{PROGRESS_KEY}']")
    page.goto(f"{base}/learn?lesson=padding&seed=7")
    page.wait_for_function(f"localStorage['{PLACE_KEY}'].includes('padding')")
    return {"progress": json.loads(progress), "place": json.loads(page.evaluate(f"localStorage['{PLACE_KEY}']"))}


if __name__ == "__main__":
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright, release_in_browser(playwright, Path(sys.argv[1])) as (browser, base):
        visits = dict(_follow_links(browser, base))
        visits["pages"] = use_pages(browser.new_page(), base)
        visits["lesson"] = _study(browser.new_page(), base)
    write_visits(RECORDED, visits)
