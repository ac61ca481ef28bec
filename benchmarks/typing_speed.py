"""From key to paint in Explore, beside an app that only echoes a live box: python -m benchmarks.typing_speed"""

import argparse
from statistics import median
from urllib.parse import urlencode

from playwright.sync_api import Page, sync_playwright

import tokenloupe
from benchmarks.harness import ROOT, launch_chromium, streamlit_server
from benchmarks.texts import text_of
from tokenloupe.loading.catalog import DEFAULT_CHECKPOINT

TARGETS = {500: 2.5, 10_000: 4, 100_000: 12}
_WARM_UP_KEYS = 3

_EXPLORE_OUTPUT = "document.querySelector('.tl-token-view')?.dataset.total"
_ECHO_OUTPUT = "document.querySelector('[data-testid=stText]')?.textContent"
# A message posted from inside a frame callback arrives just after that frame is painted.
_TIME_NEXT_KEY = """() => {
  const read = () => OUTPUT;
  const before = read();
  window.timing = new Promise((resolve) => {
    let pressed;
    addEventListener("keydown", (event) => (pressed = event.timeStamp), { once: true, capture: true });
    const observer = new MutationObserver(() => {
      if (read() === before) return;
      observer.disconnect();
      requestAnimationFrame(() => {
        const channel = new MessageChannel();
        channel.port1.onmessage = () => resolve(performance.now() - pressed);
        channel.port2.postMessage(null);
      });
    });
    observer.observe(document.body, { subtree: true, childList: true, characterData: true, attributes: true });
  });
}"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tokens", type=int, nargs="+", default=list(TARGETS))
    parser.add_argument("--keys", type=int, default=40)
    parser.add_argument("--checkpoint", default=DEFAULT_CHECKPOINT)
    arguments = parser.parse_args()
    tokenizer = tokenloupe.load(arguments.checkpoint)
    with (
        streamlit_server() as app,
        streamlit_server(ROOT / "benchmarks" / "echo_app.py") as echo,
        sync_playwright() as playwright,
    ):
        browser = launch_chromium(playwright)
        addresses = {_EXPLORE_OUTPUT: f"{app.url}?{urlencode({'checkpoint': tokenizer.name})}", _ECHO_OUTPUT: echo.url}
        print("tokens  Explore ms  echo ms  ratio  target")
        for tokens in arguments.tokens:
            pages = {output: browser.new_page(viewport={"width": 1440, "height": 900}) for output in addresses}
            for output, page in pages.items():
                _prepare(page, addresses[output], output, text_of(tokenizer, tokens))
            # The two take turns, so that a busy moment on the machine hits both.
            turns = [
                [_time_key(page, output, "Backspace" if key % 2 else "!") for output, page in pages.items()]
                for key in range(_WARM_UP_KEYS + arguments.keys)
            ]
            ours, baseline = (median(times) for times in zip(*turns[_WARM_UP_KEYS:], strict=True))
            print(
                f"{tokens:>6}  {ours:>10.0f}  {baseline:>7.0f}  {ours / baseline:>5.2f}  {TARGETS.get(tokens, ''):>6}"
            )
            for page in pages.values():
                page.close()


def _prepare(page: Page, address: str, output: str, text: str) -> None:
    page.goto(address)
    before = page.wait_for_function(output, timeout=120_000).json_value()
    box = page.get_by_label("Text", exact=True)
    box.evaluate("(box, text) => { box.value = text; box.dispatchEvent(new Event('input')); }", text)
    page.wait_for_function(f"before => {output} !== before", arg=before)
    # Typing at the start is the worst case: every later token changes its position, offsets and colour.
    box.press("Control+Home")


def _time_key(page: Page, output: str, key: str) -> float:
    page.wait_for_timeout(150)
    page.evaluate(_TIME_NEXT_KEY.replace("OUTPUT", output))
    page.keyboard.press(key)
    return float(page.evaluate("window.timing"))


if __name__ == "__main__":
    main()
