"""What we add to Streamlit's HTML, so that a page opens in a few round trips.

Left alone, a browser learns of each script only once the one before it has run, and of a widget's only once Streamlit
has drawn that widget. So we name them all at once, and open both sockets while Streamlit is still starting. All of this
only saves time: the app also works on a host that serves its own copy of Streamlit's HTML.
"""

import json
import posixpath
import re
from functools import cache

from components.shell import internals
from components.shell.hosting import admission
from components.shell.live import scripts

# The widgets of Streamlit's that each page opens with, by the names of their scripts.
_EVERY_PAGE = ("BidiComponent", "Button")
_WIDGETS = {
    "": ("Selectbox", "ButtonGroup", "MenuButton", "PageLink", "Checkbox"),
    "learn": (),
    "batch": ("Selectbox", "ButtonGroup", "NumberInput", "Checkbox"),
    "compare": ("Selectbox", "Multiselect", "Checkbox"),
    "dataset": ("Selectbox", "Multiselect", "NumberInput", "Slider", "Metric"),
    "tokenizer": ("Selectbox",),
    "build": ("ButtonGroup", "Radio", "NumberInput", "Checkbox"),
}
_IMPORT = re.compile(rb'(?:\bfrom|^import|;import) ?"\./([^"]+\.js)"', re.MULTILINE)
_SMALL_BYTES = 20_000

# channel.js takes this socket over. If it is refused, the server is asked why, since a browser does not say.
_OPEN_CHANNEL = f"""
window.tokenloupeSocket = new WebSocket(
  new URL({json.dumps(scripts.CHANNEL_ADDRESS)}, location.href).href.replace(/^http/, "ws"));
tokenloupeSocket.onerror = async () => {{
  const answer = await fetch(`{scripts.PREFIX}/admission?origin=${{encodeURIComponent(location.origin)}}`);
  if (answer.status === {admission.MISDIRECTED}) document.body.innerHTML = await answer.text();
}};"""


def html_for(path: str) -> str:
    page = path.rpartition("/")[2]
    return _html(page if page in _WIDGETS else "")


def files_of_every_page() -> list[str]:
    ours = map(scripts.served_at, scripts.contents())
    return list(dict.fromkeys([*ours, *(file for page in _WIDGETS for file in _streamlits_scripts(page))]))


@cache
def _html(page: str) -> str:
    main, files = internals.main_script(), _streamlits_scripts(page)
    small = [file for file in files if internals.static_files()[file].stat().st_size < _SMALL_BYTES]
    # Large files would slow the main script down. They come after it, while the browser is busy running it.
    large = [scripts.served_at(scripts.SCRIPT), *(file for file in files if file not in (main, *small))]
    fetch_large = "document.querySelectorAll('[data-rel]').forEach((link) => (link.rel = link.dataset.rel))"
    return "\n".join(
        [
            f"<script>{_OPEN_CHANNEL}{internals.SKIP_SEARCH_FOR_SERVER}{internals.SKIP_SLOW_STEPS}</script>",
            internals.CONNECT_EARLY,
            # Streamlit starts only once the styles are here, so a widget that measures itself is never too early.
            f'<link rel="stylesheet" id="tl-styles" href="{scripts.served_at(scripts.STYLESHEET)}">',
            *(f'<link data-rel="modulepreload" href="{file}">' for file in large),
            *(f'<link data-rel="preload" as="font" crossorigin href="{font}">' for font in internals.first_fonts()),
            f'<link rel="modulepreload" href="{main}" onload="{fetch_large}">',
            *(f'<link rel="modulepreload" href="{file}">' for file in small),
        ]
    )


@cache
def _streamlits_scripts(page: str) -> list[str]:
    """List the scripts of a page's first widgets, with all that those import."""
    files = [internals.widget_script(name) for name in (*_EVERY_PAGE, *_WIDGETS[page])]
    for file in files:  # The list grows while it is read.
        names = _IMPORT.findall(internals.static_files()[file].read_bytes())
        imported = dict.fromkeys(posixpath.join(posixpath.dirname(file), name.decode()) for name in names)
        files += [path for path in imported if path not in files]
    return files
