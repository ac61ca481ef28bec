"""From key to paint, beside a baseline that takes turns with it: python -m benchmarks.typing_speed"""

import argparse
from dataclasses import dataclass
from statistics import median
from urllib.parse import quote, urlencode

from playwright.sync_api import Browser, Page, sync_playwright

import tokenloupe
from benchmarks.harness import ROOT, launch_chromium, streamlit_server, time_to_paint
from benchmarks.texts import text_of
from tokenloupe.loading.catalog import DEFAULT_CHECKPOINT


@dataclass(frozen=True)
class Work:
    tokens: int
    target: float
    baseline: str = "echo"
    checkpoint: str = DEFAULT_CHECKPOINT
    input: str = "text"
    page: str = "Explore"
    tab: str = "Table"


WORK = {
    "500": Work(500, 1.3),
    "chat": Work(500, 1.5, checkpoint="HuggingFaceTB/SmolLM2-135M-Instruct", input="chat"),
    "10000": Work(10_000, 1.5),
    "100000": Work(100_000, 4, baseline="text area"),
    **{tab.lower(): Work(500, 1.3, tab=tab) for tab in ("Pipeline", "Decode", "Code")},
    # People type a sentence or two on these pages.
    **{page.lower(): Work(25, 1.5, baseline="Explore", page=page) for page in ("Learn", "Compare", "Batch")},
}
_WARM_UP_KEYS = 4

_TEXT_AREA_PAGE = """<textarea aria-label="Text" rows="3" spellcheck="false" data-edits="1"
style="width: 1100px; font: 16px sans-serif" oninput="this.dataset.edits = +this.dataset.edits + 1"></textarea>"""
_OUTPUTS = {
    "Explore": "document.querySelector('.tl-token-view')?.dataset.total",
    "Learn": "document.querySelector('.tl-token-view')?.dataset.total",
    "Compare": "document.querySelector('.tl-columns-flow')?.textContent",
    "Batch": "document.querySelector('.tl-grid')?.textContent",
    "echo": "document.querySelector('[data-testid=stText]')?.textContent",
    "text area": "document.querySelector('textarea')?.dataset.edits",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", nargs="+", choices=WORK, default=list(WORK))
    parser.add_argument("--keys", type=int, default=40)
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    with (
        streamlit_server() as app,
        streamlit_server(ROOT / "benchmarks" / "echo_app.py") as echo,
        sync_playwright() as playwright,
    ):
        browser = launch_chromium(playwright)
        baselines = {"echo": echo.url, "text area": f"data:text/html,{quote(_TEXT_AREA_PAGE)}", "Explore": app.url}
        for name in arguments.work:
            work = WORK[name]
            link = urlencode({"checkpoint": work.checkpoint, "input": work.input})
            address = f"{app.url}?{link}" if work.page == "Explore" else f"{app.url}/{work.page.lower()}"
            addresses = {work.page: address, work.baseline: baselines[work.baseline]}
            runs = [_run(browser, addresses, work, arguments.keys) for _ in range(arguments.runs)]
            runs.sort(key=lambda run: run[0] / run[1])
            ours, baseline = runs[len(runs) // 2]
            ratios = ", ".join(f"{one / other:.2f}" for one, other in runs)
            print(
                f"{name}: {work.page} {ours:.0f} ms, {work.baseline} {baseline:.0f} ms, ratio {ours / baseline:.2f} "
                f"(runs {ratios}; target {work.target})",
                flush=True,
            )


def _run(browser: Browser, addresses: dict[str, str], work: Work, keys: int) -> tuple[float, float]:
    """The median milliseconds of the page and of the baseline."""
    text = text_of(tokenloupe.load(work.checkpoint), work.tokens)
    pages = {name: browser.new_page(viewport={"width": 1440, "height": 900}) for name in addresses}
    for name, page in pages.items():
        is_chat = name == "Explore" and work.input == "chat"
        label = "Message 1" if is_chat else "Texts, one on each line" if name == "Batch" else "Text"
        # On Batch, the text is the first of three rows.
        typed = text.replace("\n", " ") + "\nThank you!\nWhere is my new card?" if name == "Batch" else text
        _prepare(page, addresses[name], _OUTPUTS[name], label, typed)
        if name == "Explore" and work.tab != "Table":
            page.get_by_role("tab", name=work.tab, exact=True).click()
            page.get_by_role("tabpanel", name=work.tab).locator(".tl-line, pre").first.wait_for()
            page.get_by_label(label, exact=True).press("Control+Home")
    # The two take turns, so that a busy moment on the machine hits both.
    turns = [
        [_time_key(page, _OUTPUTS[name], "Backspace" if key % 2 else "!") for name, page in pages.items()]
        for key in range(_WARM_UP_KEYS + keys)
    ]
    for page in pages.values():
        page.close()
    ours, baseline = (median(times) for times in zip(*turns[_WARM_UP_KEYS:], strict=True))
    return ours, baseline


def _prepare(page: Page, address: str, output: str, label: str, text: str) -> None:
    page.goto(address)
    before = page.wait_for_function(output, timeout=120_000).json_value()
    box = page.get_by_label(label, exact=True)
    box.evaluate("(box, text) => { box.value = text; box.dispatchEvent(new Event('input')); }", text)
    page.wait_for_function(f"before => {output} !== before", arg=before)
    # Typing at the start is the worst case: every later token changes its position and offsets.
    box.press("Control+Home")


def _time_key(page: Page, output: str, key: str) -> float:
    page.wait_for_timeout(150)
    return time_to_paint(page, output, "keydown", lambda: page.keyboard.press(key))


if __name__ == "__main__":
    main()
