"""From a click to the painted result, beside a plain Streamlit app that takes turns with it.

python -m benchmarks.clicks [--tokens N] [--runs N]
"""

import argparse
from collections.abc import Callable
from statistics import median
from typing import NamedTuple

from playwright.sync_api import Browser, Locator, Page, sync_playwright

import tokenloupe
from benchmarks.harness import ROOT, launch_chromium, streamlit_server, time_to_paint
from benchmarks.texts import text_of
from tokenloupe.loading.catalog import DEFAULT_CHECKPOINT

_TOTAL = "document.querySelector('.tl-token-view')?.dataset.total"
_PLAIN = "document.querySelector('[data-testid=stText]')?.textContent"
_CLICKS = 10


class Click(NamedTuple):
    find: Callable[[Page, str], Locator]
    names: tuple[str, str]
    """What is clicked in turn. The second undoes the first."""
    outputs: tuple[str, str] = (_TOTAL, _TOTAL)
    """For each, a JavaScript expression that gets a new value when the result is there."""


def _by_role(role: str) -> Callable[[Page, str], Locator]:
    return lambda page, name: page.get_by_role(role, name=name, exact=True)  # type: ignore[arg-type]


def _checkpoint(page: Page, name: str) -> Locator:
    page.get_by_role("combobox", name="Checkpoint").click()
    return page.get_by_role("option", name=name).first


def _shown(*selectors: str) -> tuple[str, str]:
    first, second = (f"!!document.querySelector({selector!r})" for selector in selectors)
    return first, second


_SETTING = Click(_by_role("radio"), ("Round up", "None"))
_CHECKPOINT = Click(_checkpoint, ("gpt2", "bert-base-uncased"))
_WORK = {
    "a setting": _SETTING,
    "a checkpoint": _CHECKPOINT,
    "a tab": Click(
        _by_role("tab"), ("Code", "Table"), _shown("[role=tabpanel] .tl-text-caption", "[role=tabpanel] table")
    ),
    "a page": Click(_by_role("link"), ("Compare", "Explore"), _shown(".tl-columns-flow", ".tl-token-view")),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tokens", type=int, default=25)
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    text = text_of(tokenloupe.load(DEFAULT_CHECKPOINT), arguments.tokens)
    with (
        streamlit_server() as app,
        streamlit_server(ROOT / "benchmarks" / "plain_app.py") as plain,
        sync_playwright() as playwright,
        launch_chromium(playwright) as browser,
    ):
        for name, click in _WORK.items():
            baseline = (_CHECKPOINT if click is _CHECKPOINT else _SETTING)._replace(outputs=(_PLAIN, _PLAIN))
            runs = []
            for _ in range(arguments.runs):
                with _open(browser, app.url, text) as page, _open(browser, plain.url, text) as plain_page:
                    both = [(page, click), (plain_page, baseline)]
                    # The first two clicks load scripts and a checkpoint, and are left out.
                    turns = [[_time(*one, turn % 2) for one in both] for turn in range(2 + _CLICKS)][2:]
                    runs.append([median(times) for times in zip(*turns, strict=True)])
            ours, theirs = sorted(runs, key=lambda run: run[0] / run[1])[len(runs) // 2]
            print(f"{name}: {ours:.0f} ms, the plain app {theirs:.0f} ms, ratio {ours / theirs:.2f}", flush=True)


def _open(browser: Browser, address: str, text: str) -> Page:
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    page.goto(address)
    page.wait_for_function(f"{_TOTAL} ?? {_PLAIN}", timeout=120_000)
    page.get_by_label("Text", exact=True).fill(text)
    page.get_by_label("Text", exact=True).blur()
    return page


def _time(page: Page, click: Click, which: int) -> float:
    target = click.find(page, click.names[which])
    page.wait_for_timeout(400)
    return time_to_paint(page, click.outputs[which], "pointerdown", target.click)


if __name__ == "__main__":
    main()
