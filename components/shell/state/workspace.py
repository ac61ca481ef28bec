"""The checkpoint, text and settings that follow a visitor from page to page."""

import streamlit as st

from components.shell.state import SavedSettings, State, unsaved
from components.shell.visit import get_text, set_text
from tokenloupe.core.errors import Fix
from tokenloupe.core.escapes import escape, needs_escapes, reveal, unescape
from tokenloupe.core.inputs import Texts, split_words
from tokenloupe.core.settings import Settings

BOXES = ("text", "pair")
"""The keys of the two `live_text` boxes."""
OPENING_TEXT = "What is unhappiness? Tokenisation splits rare words apart."
COLOURINGS = ("word", "segment", "id")
VIEWS = ("auto", "lanes", "compact")


class Workspace(State):
    checkpoint: str | None = None
    """None until the picker has settled on the server's default."""
    add_prefix_space: bool | None = None
    src_lang: str | None = None
    tgt_lang: str | None = None
    settings: SavedSettings = Settings()
    escapes: bool = False
    colour_by: str = "word"
    view: str = "auto"
    present: bool = False
    followed_address: str = ""
    """A digest of the last link taken from the address bar, where it stays while the visitor edits."""
    link_problems: list[str] = unsaved(list)

    @property
    def text(self) -> str:
        return self._read("text")

    @property
    def pair(self) -> str | None:
        return self._read("pair") or None

    def inputs(self) -> tuple[Texts, Texts | None]:
        """The two texts as `inspect` takes them under the current settings."""
        if self.settings.is_split_into_words:
            return split_words(self.text), split_words(self.pair or "") or None
        return self.text, self.pair

    def set_texts(self, text: str, pair: str | None = None) -> None:
        """Fill both boxes exactly, switching escapes on if a box would alter the text."""
        self.escapes = self.escapes or needs_escapes(text) or needs_escapes(pair or "")
        for key, value in zip(BOXES, (text, pair or ""), strict=True):
            set_text(key, escape(value) if self.escapes else value)

    def switch_escapes(self, is_on: bool) -> None:
        """On, what was typed as `\\r` starts to count as an escape. Off, the boxes get the characters themselves."""
        if is_on:
            self.escapes = True
            for key in BOXES:
                set_text(key, reveal(get_text(key)))
        elif needs_escapes(self.text + (self.pair or "")):
            self.escapes = False  # A box cannot hold the characters, so the escapes stay there as typed.
        else:
            text, pair, self.escapes = self.text, self.pair, False
            self.set_texts(text, pair)

    def switch_to(self, checkpoint: str) -> None:
        """The settings follow, except those that were chosen for the old vocabulary."""
        self.checkpoint = checkpoint
        self.add_prefix_space = self.src_lang = self.tgt_lang = None
        self.settings = self.settings.updated({"pad_token": None})

    def apply(self, fix: Fix) -> None:
        changes = dict(fix.changes)
        if "add_prefix_space" in changes:
            self.add_prefix_space = bool(changes.pop("add_prefix_space"))
        if (checkpoint := changes.pop("checkpoint", self.checkpoint)) != self.checkpoint:
            self.switch_to(str(checkpoint))
        self.settings = self.settings.updated(changes)

    def _read(self, key: str) -> str:
        typed = get_text(key, OPENING_TEXT if key == "text" else "")
        return unescape(typed) if self.escapes else typed


def current() -> Workspace:
    get_text("text", OPENING_TEXT)
    return Workspace.current()


def open_in_explore(
    text: str, pair: str | None = None, settings: Settings | None = None, checkpoint: str | None = None
) -> None:
    """Go to Explore with this input. Call it from the page's body, not from a callback."""
    workspace = current()
    workspace.set_texts(text, pair)
    if checkpoint and checkpoint != workspace.checkpoint:
        workspace.switch_to(checkpoint)
    workspace.settings = settings or workspace.settings
    st.switch_page("pages/explore.py")
