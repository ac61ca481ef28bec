"""Share links: the whole workspace as a query string, and back."""

import hashlib
from collections.abc import Mapping
from difflib import get_close_matches
from urllib.parse import quote, urlencode

from components.shell import visit
from components.shell.state import workspace
from components.shell.state.workspace import COLOURINGS, VIEWS, Workspace
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.settings import DEFAULTS, SMALLEST, Settings
from tokenloupe.core.wording import quoted

# Proxies refuse request lines over about 8,000 bytes. What follows a # never reaches them, and bridge.js reads it.
_LONGEST_QUERY = 6_000
_LONGEST_ADDRESS = 2_000_000
_WORDS = {"true": True, "1": True, "false": False, "0": False, "none": None, "null": None}
_VIEW_CHOICES: dict[str, tuple[object, ...]] = {
    "add_prefix_space": (True, False, None),
    "escapes": (False, True),
    "colour_by": COLOURINGS,
    "view": VIEWS,
}
_NAMES = ("checkpoint", "text", "pair", *DEFAULTS, *_VIEW_CHOICES)


def share_link(base: str, state: Workspace) -> str:
    query = urlencode(to_parameters(state), quote_via=quote, errors="surrogatepass")
    if len(query) > _LONGEST_ADDRESS:
        raise TokenloupeError(
            f"This link would have {len(query):,} characters, and browsers stop at {_LONGEST_ADDRESS:,}. "
            "Shorten the text, or send it as a file."
        )
    return f"{base.rstrip('/')}/{'?' if len(query) <= _LONGEST_QUERY else '#'}{query}"


def to_parameters(state: Workspace) -> dict[str, str]:
    blank = Workspace()
    values = {"checkpoint": state.checkpoint, "text": state.text, "pair": state.pair, **state.settings.changed()}
    values |= {name: getattr(state, name) for name in _VIEW_CHOICES if getattr(state, name) != getattr(blank, name)}
    return {
        name: str(value).lower() if isinstance(value, bool) else str(value)
        for name, value in values.items()
        if value is not None
    }


def follow_address(*, again: bool = False) -> None:
    """Open the link in the address bar, once: after that the visitor's own changes stand, even after a reload."""
    parameters = visit.current().address
    if parameters.keys() <= {"lesson"}:
        return
    digest = hashlib.sha256(ascii(sorted(parameters.items())).encode()).hexdigest()[:16]
    if again or digest != workspace.current().followed_address:
        follow(parameters)
        workspace.current().followed_address = digest


def follow(parameters: Mapping[str, str]) -> None:
    """Take every part of a link that is sound, and keep a note of the rest for the page."""
    state = workspace.current()
    problems = []
    if "text" in parameters or "pair" in parameters:
        vars(state).update(vars(Workspace(checkpoint=state.checkpoint, followed_address=state.followed_address)))
    for name, written in parameters.items():
        try:
            _take(state, name, written)
        except TokenloupeError as error:
            problems.append(str(error))
    if "text" in parameters or "pair" in parameters:
        state.set_texts(parameters.get("text", ""), parameters.get("pair"))
    state.link_problems = problems


def _take(state: Workspace, name: str, written: str) -> None:
    if name == "checkpoint":
        state.checkpoint = written.strip() or state.checkpoint
    elif name in DEFAULTS:
        state.settings = state.settings.updated({name: _setting_value(name, written)})
    elif name in _VIEW_CHOICES:
        value = _WORDS.get(written.lower(), written)
        if value not in _VIEW_CHOICES[name]:
            choices = ", ".join(str(choice).lower() for choice in _VIEW_CHOICES[name])
            raise TokenloupeError(f"{name} cannot be {quoted(written)}. Use one of {choices}.")
        setattr(state, name, value)
    elif name not in _NAMES and (close := get_close_matches(name[:50], _NAMES, n=1, cutoff=0.75)):
        # Other unknown names belong to another page, or were added by a mail or chat program.
        raise TokenloupeError(f"There is no setting named {quoted(name)}. Did you mean {close[0]}?")


def _setting_value(name: str, written: str) -> object:
    if not written:
        return getattr(Settings(), name)
    if name == "pad_token":
        return written
    if name in SMALLEST and written.isascii() and written.isdigit() and len(written) < 20:
        return int(written)
    return _WORDS.get(written.lower(), written)
