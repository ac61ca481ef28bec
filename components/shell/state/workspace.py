"""The checkpoint, the input and the settings, which follow a visitor from page to page."""

from pathlib import Path
from typing import Literal

import streamlit as st

from components.shell.state import SavedSettings, State, unsaved
from components.shell.state.history import undoable
from components.shell.state.typed_input import TypedInput
from tokenloupe.core.errors import Fix
from tokenloupe.core.inputs import INPUTS, Input, Kind, PairInput, TextInput, WordsInput
from tokenloupe.core.settings import DEFAULTS, Settings
from tokenloupe.encoding.fixes import apply_fix
from tokenloupe.rendering.view_model import Colouring, Layout

Hidden = Literal["input_ids", "masks"]


class Workspace(State):
    checkpoint: str | None = None
    """The checkpoint's name. It is None until the picker has chosen the server's default."""
    add_prefix_space: bool | None = None
    src_lang: str | None = None
    tgt_lang: str | None = None
    settings: SavedSettings = Settings()
    colour_by: Colouring = "auto"
    view: Layout = "auto"
    present: bool = False
    hidden: list[Hidden] = []
    """The values that are hidden while presenting, for a class to guess."""
    followed_address: str = ""
    """A hash of the last link that was opened. The link stays in the address bar, and must not be opened twice."""
    link_problems: list[str] = unsaved(list)
    is_sharing: bool = unsaved(bool)
    """Whether the Share dialog is open."""

    @property
    def typed(self) -> TypedInput:
        return TypedInput.current()

    @property
    def escapes(self) -> bool:
        return self.typed.escapes

    @property
    def text(self) -> str:
        return self.typed.read_box("text")

    @property
    def pair(self) -> str | None:
        return self.typed.read_box("pair") or None

    @property
    def needs_truncation(self) -> bool:
        """Whether a max length alone may cut nothing. So it is in transformers, with padding or in a chat."""
        return bool(self.settings.padding) or INPUTS[self.typed.kind].trained_part is not None

    def input(self) -> Input:
        """Return the input that Explore encodes."""
        given = self.typed.read()
        # Older links ask for words with this setting, and not with the Words kind.
        asks_for_words = self.settings.is_split_into_words and "text" not in self.typed.list_boxes
        if asks_for_words and isinstance(given, TextInput | PairInput):
            return WordsInput(self.text, text_pair=self.pair if "pair" in self.typed.boxes else None)
        return given

    def set_input(self, given: Input, settings: Settings | None = None) -> None:
        self.typed.write(given)
        self.settings = settings or self.settings

    def set_texts(self, text: str, pair: str | None = None) -> None:
        self.typed.write_box("pair", pair or "")
        self.set_input(PairInput(text, pair) if pair else TextInput(text))

    def switch_kind(self, kind: Kind) -> None:
        self.typed.kind = kind
        self.settings = self.settings.updated({"is_split_into_words": False})
        if self.settings.truncation == "only_second" and "pair" not in self.typed.boxes:
            self.settings = self.settings.updated({"truncation": True})
        self.set_max_length(self.settings.max_length)

    def set_max_length(self, length: int | None) -> None:
        """Set the max length, and switch truncation on or off to match, since a visitor expects it to cut."""
        changes: dict[str, object] = {"max_length": length}
        if length and self.settings.truncation is None and self.needs_truncation:
            changes["truncation"] = True
        # When the length is cleared, clear a truncation of True, which a control or a fix set, unless overflow windows
        # need it. A named strategy was the visitor's own choice, and stays.
        if not length and self.settings.max_length and self.settings.truncation is True:
            changes["truncation"] = self.settings.return_overflowing_tokens or None
        self.settings = self.settings.updated(changes)

    def switch_to(self, checkpoint: str) -> None:
        """Change the checkpoint. Keep the settings, except those that were chosen for the old vocabulary."""
        self.checkpoint = checkpoint
        self.add_prefix_space = self.src_lang = self.tgt_lang = None
        self.settings = self.settings.updated({"pad_token": None})

    def apply(self, fix: Fix) -> None:
        if (checkpoint := fix.changes.get("checkpoint", self.checkpoint)) != self.checkpoint:
            self.switch_to(str(checkpoint))
        if "add_prefix_space" in fix.changes:
            self.add_prefix_space = bool(fix.changes["add_prefix_space"])
        if not fix.edits and fix.changes.keys() <= DEFAULTS.keys():  # Settings need no readable input.
            self.settings = self.settings.updated(fix.changes)
            return
        given = self.typed.read()
        fixed, self.settings = apply_fix(fix, given, self.settings)
        if fixed != given:
            self.typed.write(fixed)


def current() -> Workspace:
    return Workspace.current()


def open_in_explore(given: Input, settings: Settings | None = None, checkpoint: str | None = None) -> None:
    """Go to Explore with this input. Call it from the page's body, not from a callback."""
    workspace = current()
    with undoable("Open in Explore", page="Explore", only_if_text_is_lost=True):
        if checkpoint and checkpoint != workspace.checkpoint:
            workspace.switch_to(checkpoint)
        workspace.typed.open_boxes = []
        workspace.set_input(given, settings)
    st.switch_page(Path(__file__).parents[3] / "pages" / "explore.py")
