"""Start the app and a browser on this machine. The browser tests use this too."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, Page, Playwright

ROOT = Path(__file__).parent.parent
_QUIET_CHROMIUM = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
# A message posted from inside a frame callback arrives just after that frame is painted.
_TIME_NEXT_EVENT = """(name) => {
  const read = () => OUTPUT;
  const before = read();
  window.timing = new Promise((resolve, reject) => {
    setTimeout(() => reject(new Error("The output did not change within a minute.")), 60_000);
    let pressed;
    addEventListener(name, (event) => (pressed = event.timeStamp), { once: true, capture: true });
    const observer = new MutationObserver(() => {
      if (!read() || read() === before) return;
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


@dataclass(frozen=True)
class Server:
    port: int
    pid: int

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@contextmanager
def running(
    command: Sequence[str], port: int, *, environment: Mapping[str, str] | None = None, folder: Path = ROOT
) -> Iterator[Server]:
    """Run a command that listens on a loopback port."""
    with subprocess.Popen(
        command, cwd=folder, env={**os.environ, **(environment or {})}, stdout=subprocess.DEVNULL
    ) as process:
        try:
            _wait_for(port, process)
            yield Server(port, process.pid)
        finally:
            process.terminate()
            try:
                process.wait(10)
            except subprocess.TimeoutExpired:
                process.kill()


@contextmanager
def streamlit_server(
    script: Path = ROOT / "app.py", *, port: int | None = None, environment: Mapping[str, str] | None = None
) -> Iterator[Server]:
    """Run a script under the project's Streamlit settings."""
    port = port or free_port()
    command = [sys.executable, "-m", "streamlit", "run", str(script), f"--server.port={port}", "--server.headless=true"]
    with running(command, port, environment=environment) as server:
        yield server


def chromium_options() -> dict[str, Any]:
    """For the Chromium named in $CHROMIUM, or the one on the PATH, or else Playwright's own."""
    names = ("chromium", "chromium-browser", "google-chrome")
    path = os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, names)), None)
    return {"executable_path": path, "args": _QUIET_CHROMIUM}


def launch_chromium(playwright: Playwright) -> Browser:
    return playwright.chromium.launch(**chromium_options())


def time_to_paint(page: Page, output: str, event: str, act: Callable[[], None]) -> float:
    """Return the milliseconds from the event that `act` causes until the JavaScript `output` is painted anew."""
    page.evaluate(_TIME_NEXT_EVENT.replace("OUTPUT", output), event)
    act()
    return float(page.evaluate("window.timing"))


def _wait_for(port: int, process: "subprocess.Popen[bytes]") -> None:
    deadline = time.monotonic() + 120
    while process.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)
    raise RuntimeError(f"{process.args!r} did not start listening on port {port}")
