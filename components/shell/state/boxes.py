"""The server's copy of the texts in one visitor's text boxes.

While a visitor types, the browser owns the text and sends each edit. That keeps the cursor, undo and input methods
working. Python can write to a box too, as an example does, and each such write raises the box's revision. An edit names
the revision that it was made to, so one that crossed a write on its way is ignored.
"""

import threading
from dataclasses import dataclass

from tokenloupe.core.errors import TokenloupeError

MAX_BOXES = 500
MAX_CHARACTERS = 8_000_000


@dataclass(frozen=True)
class Box:
    text: str
    revision: int = 0
    is_initial: bool = False


class Boxes:
    def __init__(self) -> None:
        self._boxes: dict[str, Box] = {}
        self._lock = threading.Lock()

    def get(self, key: str, initial: str = "") -> Box:
        """Return a box, and create it with the text `initial` if it is new."""
        return self._boxes.setdefault(key, Box(initial, is_initial=True))

    def all(self) -> dict[str, Box]:
        return self._boxes.copy()

    def write(self, key: str, text: str) -> None:
        with self._lock:
            box = self._boxes.get(key)
            if box is None or box.text != text:
                self._boxes[key] = Box(text, 1 if box is None else box.revision + 1)

    def restore(self, key: str, text: str) -> int:
        """Take a text that the browser kept, and return its revision."""
        with self._lock:
            self._check_room(key, text)
            box = self._boxes[key] = Box(text, self.get(key).revision + 1)
            return box.revision

    def edit(self, key: str, revision: int, start: int, end: int | None, inserted: str) -> None:
        """Replace characters `start` to `end`, or all of them if `end` is None. Ignore an edit to an old revision."""
        with self._lock:
            box = self._boxes.get(key, Box(""))
            if box.revision == revision:
                text = inserted if end is None else box.text[:start] + inserted + box.text[end:]
                self._check_room(key, text)
                self._boxes[key] = Box(text, revision)

    def _check_room(self, key: str, text: str) -> None:
        others = [len(box.text) for other, box in self.all().items() if other != key]
        if len(others) >= MAX_BOXES or sum(others) + len(text) > MAX_CHARACTERS:
            raise TokenloupeError(
                f"Your boxes are over the limit of {MAX_CHARACTERS:,} characters together, so the last edit was not "
                "taken.",
                "Shorten a text, or use Start over.",
            )
