"""A visitor who keeps the server busy while a class types: with a huge paste, an audit or a training run."""

import asyncio
import random
import string

from playwright.async_api import Page, async_playwright, expect

from benchmarks.harness import Server, chromium_options
from benchmarks.visitor import Visitor
from tokenloupe.building.corpus import MAX_CORPUS_CHARACTERS
from tokenloupe.core.limits import MAX_TEXT_CHARACTERS

NEIGHBOURS = ("paste", "audit", "training")
_PAUSE_SECONDS = 5
_MOST_ROUNDS = 1_000
_AUDITED_ROWS = 100_000
_PATIENCE_MS = 300_000


async def keep_busy(server: Server, chore: str) -> None:
    """Runs until it is cancelled, and prints each round, so that a chore which does nothing is noticed."""
    text = _made_up_text(MAX_TEXT_CHARACTERS - 10)
    async with async_playwright() as playwright:
        if chore == "paste":
            visitor = await Visitor.arrive(server, "")
        else:
            page = await (await playwright.chromium.launch(**chromium_options())).new_page()
            await page.goto(f"{server.url}/{'dataset' if chore == 'audit' else 'build'}")
            page.set_default_timeout(_PATIENCE_MS)
        for number in range(_MOST_ROUNDS):
            if chore == "paste":
                await visitor.type(f"{number} {text}")
            else:
                await (_audit if chore == "audit" else _train)(page, text, number)
            print(f"the neighbour finished {chore} {number + 1}")
            await asyncio.sleep(_PAUSE_SECONDS)


def _made_up_text(characters: int) -> str:
    chance = random.Random(0)
    words = ["".join(chance.choices(string.ascii_lowercase, k=chance.randint(2, 6))) for _ in range(5_000)]
    return "\n".join(" ".join(chance.choices(words, k=20)) for _ in range(characters // 90))[:characters]


async def _audit(page: Page, text: str, number: int) -> None:
    rows = _AUDITED_ROWS + number
    lines = (text.splitlines() * (rows // text.count("\n") + 1))[:rows]
    await _upload(page, "Upload a data set", "\n".join(lines))
    await expect(page.get_by_test_id("stMetricValue").first).to_have_text(f"{rows:,}", timeout=_PATIENCE_MS)


async def _train(page: Page, text: str, number: int) -> None:
    await page.get_by_text("Unigram", exact=True).first.click()
    await _upload(page, "Upload text", text[number : number + MAX_CORPUS_CHARACTERS - 1_000])
    for state in ("running", "notRunning"):
        await page.wait_for_selector(f".stApp[data-test-script-state={state}]")
    await page.keyboard.press("Escape")


async def _upload(page: Page, button: str, content: str) -> None:
    await page.get_by_role("button", name=button).click()
    await page.locator("input[type=file]").first.set_input_files(
        {"name": "lines.txt", "mimeType": "text/plain", "buffer": content.encode()}
    )
