"""Serve the .js files under components/ as one script, and the .css files as one stylesheet.

A browser fetches six files at a time, and each takes a round trip, so sixty small files would hold up every page.
There is no build step: the files are joined when the server starts. In the script, each module becomes a function:

    import { make } from "../dom.js";        const { make } = $load("shell/dom.js");
    export function show() {}          →     function show() {}
                                             return { show };

So a module may use only the forms in `_IMPORT` and `_EXPORT` and `export default`, and no two may import each other.
"""

import hashlib
import json
import posixpath
import re
from functools import cache
from pathlib import Path

from starlette.requests import Request
from starlette.responses import Response

from components.shell import internals
from tokenloupe.rendering import palette
from tokenloupe.rendering.meanings import MEANINGS

PREFIX = "_tokenloupe"
# The live channel shares the path of Streamlit's socket, which is the only one that some proxies upgrade.
CHANNEL_QUERY = "channel=tokenloupe"
CHANNEL_ADDRESS = f"{internals.SOCKET_PATH}?{CHANNEL_QUERY}"
SCRIPT, STYLESHEET = "widgets.js", "widgets.css"
CACHE_FOR_EVER = "max-age=31536000, immutable"
_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r'^import (?:(?:\* as )?(\w+|\{[\w\s,]+\}) from )?"([^"]+)";', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=(?:(?:async )?function|class|const) (\w+))", re.MULTILINE)

# A module runs when it is first needed. The script's default export is what Streamlit calls for each of our widgets.
_START = """const $modules = {}, $loaded = {};
const $load = (name) => ($loaded[name] ??= $modules[name]());
"""
_END = """const { mount, stylesAreHere } = $load("shell/live/component.js");
await stylesAreHere();
export default (mounted) => mount(mounted, (name) => $load(name).default);
"""


def address(script: Path) -> str:
    """Return the name by which the browser knows a module, such as `shell/dom.js`."""
    return script.relative_to(_ROOT).as_posix()


def served_at(name: str) -> str:
    """Return the address of the script or the stylesheet, relative to the app's. It changes whenever either does."""
    return f"{PREFIX}/scripts/{_version()}/{name}"


def loader() -> str:
    """Write the small module that Streamlit gets for each widget, which imports the real script.

    That module has no URL of its own, so it finds the script relative to the address that the visitor opened.
    """
    opened = 'performance.getEntriesByType("navigation")[0].name'
    return f'const script = await import(new URL("{served_at(SCRIPT)}", {opened}));\nexport default script.default;'


async def serve(request: Request) -> Response:
    content = contents().get(request.path_params["path"])
    if content is None:
        return Response(status_code=404)
    return Response(content, media_type=media_type(request.url.path), headers={"Cache-Control": CACHE_FOR_EVER})


def media_type(path: str) -> str:
    return "text/css" if path.endswith(".css") else "text/javascript"


@cache
def contents() -> dict[str, bytes]:
    """Return the script and the stylesheet, by name."""
    modules = {address(path): path.read_text(encoding="utf-8") for path in sorted(_ROOT.rglob("*.js"))}
    # These values from Python never change, so they are sent once and not with every drawing.
    constants = {"MEANINGS": MEANINGS, "CHANNEL_ADDRESS": CHANNEL_ADDRESS}
    modules["constants.js"] = "".join(f"export const {name} = {json.dumps(one)};\n" for name, one in constants.items())
    script = _START + "".join(_as_function(name, source) for name, source in modules.items()) + _END
    # The shell's styles come last, because they adjust the widgets'.
    sheets = sorted(_ROOT.rglob("*.css"), key=lambda path: (path.is_relative_to(_ROOT / "shell"), path))
    styles = palette.css_variables() + "".join(path.read_text(encoding="utf-8") for path in sheets)
    return {SCRIPT: script.encode(), STYLESHEET: styles.encode()}


def _as_function(name: str, source: str) -> str:
    def load(found: re.Match[str]) -> str:
        imported = posixpath.normpath(posixpath.join(posixpath.dirname(name), found[2]))
        return f'const {found[1] or "{}"} = $load("{imported}");'

    body, has_default = re.subn(r"^export default ", "const byDefault = ", source, flags=re.MULTILINE)
    exported = ", ".join([*_EXPORT.findall(source), *["default: byDefault"] * has_default])
    return f'$modules["{name}"] = () => {{\n{_EXPORT.sub("", _IMPORT.sub(load, body))}\nreturn {{ {exported} }};\n}};\n'


@cache
def _version() -> str:
    return hashlib.sha256(b"".join(contents().values())).hexdigest()[:12]
