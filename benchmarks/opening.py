"""How long a page takes to open on a school's line, and how much it downloads, beside a bare Streamlit page.

python -m benchmarks.opening [PAGE ...] [--runs N] [--requests]
"""

import argparse
from statistics import median
from typing import Any, NamedTuple

from playwright.sync_api import Browser, sync_playwright

from benchmarks.harness import ROOT, launch_chromium, streamlit_server

_LINE = {"offline": False, "latency": 40, "downloadThroughput": 20e6 / 8, "uploadThroughput": 20e6 / 8}
_TOKEN = "[data-token-id]"
_PAGES = {
    "explore": ("/", _TOKEN),
    "lesson": ("/learn?lesson=ids", _TOKEN),
    "batch": ("/batch", ".tl-token"),
    "compare": ("/compare", ".tl-token"),
    "dataset": ("/dataset", "[data-testid=stMetricValue]"),
    "tokenizer": ("/tokenizer", "table"),
    "build": ("/build", ".tl-token"),
}
"""For each page, its address and the first thing that a visitor came for."""
_WATCH = """(selector) => new MutationObserver((_, watcher) => {
  if (!document.querySelector(selector)) return;
  watcher.disconnect();
  requestAnimationFrame(() => (window.openedAt = performance.now()));
}).observe(document, { childList: true, subtree: true })"""
_REQUESTS = """[...performance.getEntriesByType("navigation"), ...performance.getEntriesByType("resource")]
  .map((one) => [one.startTime, one.responseEnd, one.transferSize, one.name])"""


class Opening(NamedTuple):
    seconds: float
    megabytes: float
    """Every file that was asked for until then, whole, and what the WebSockets had brought."""
    requests: list[Any]


def open_once(browser: Browser, address: str, selector: str) -> Opening:
    """Open a page with an empty cache."""
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        page, frames = context.new_page(), list[int]()
        page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: frames.append(len(frame))))
        session = context.new_cdp_session(page)
        session.send("Network.enable")
        session.send("Network.emulateNetworkConditions", _LINE)
        page.add_init_script(f"performance.setResourceTimingBufferSize(2000); ({_WATCH})({selector!r})")
        page.wait_for_timeout(1_000)  # Chromium keeps both cores busy for 0.6 s after it has opened a window.
        page.goto(address, wait_until="commit")
        opened = page.wait_for_function("window.openedAt", polling=100, timeout=40_000).json_value()
        over_sockets = sum(frames)
        page.wait_for_timeout(1_500)  # A download that is under way is listed only when it ends.
        requests = [one for one in page.evaluate(_REQUESTS) if one[0] < opened]
    return Opening(opened / 1000, (sum(one[2] for one in requests) + over_sockets) / 1e6, requests)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="*", default=list(_PAGES), help=", ".join(_PAGES))
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--requests", action="store_true", help="List the requests of each page's last run.")
    arguments = parser.parse_args()
    with (
        streamlit_server() as app,
        streamlit_server(ROOT / "benchmarks" / "bare_app.py") as bare,
        sync_playwright() as playwright,
        launch_chromium(playwright) as browser,
    ):
        print(f"{'page':10} {'s':>6} {'bare s':>7} {'ratio':>6} {'MB':>6} {'bare MB':>8}")
        for name in arguments.pages:
            both = [(app.url + _PAGES[name][0], _PAGES[name][1]), (bare.url, "[data-testid=stText]")]
            # The first visit makes the server load its checkpoints, and is left out.
            runs = [[open_once(browser, *one) for one in both] for _ in range(arguments.runs + 1)][1:]
            seconds = [median(run[side].seconds for run in runs) for side in (0, 1)]
            megabytes = [median(run[side].megabytes for run in runs) for side in (0, 1)]
            ratio = median(ours.seconds / theirs.seconds for ours, theirs in runs)
            print(f"{name:10} {seconds[0]:6.2f} {seconds[1]:7.2f} {ratio:6.2f} {megabytes[0]:6.2f} {megabytes[1]:8.2f}")
            for start, end, size, address in runs[-1][0].requests if arguments.requests else ():
                print(f"  {start:6.0f} to {end:6.0f} ms {size / 1000:7.1f} kB  {address.removeprefix(app.url)[-70:]}")


if __name__ == "__main__":
    main()
