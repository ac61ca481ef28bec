"""Tell when a visitor's next drawing is sure to be quick: a little more of a short text that just drew quickly."""

from components.shell import state
from components.shell.state import visit

_QUICK_SECONDS = 0.01
_SHORT_TEXT = 10_000
_MAX_NEW_CHARACTERS = 200
"""A class may paste a sentence all at once, and threads would make it queue."""
_MAX_NEW_LINES = 2
"""Each line of a batch is padded to full length, however short it is."""


class Forecast:
    def __init__(self, own: visit.Visit) -> None:
        self._visit = own
        self._choices: object = None
        self._characters = self._lines = 0
        self._was_quick = False

    def is_quick(self) -> bool:
        """Ask once before each drawing."""
        choices = list(self._visit.drawers.values()), state.to_saved(self._visit)
        texts = [box.text for box in self._visit.boxes.all().values()]
        characters, lines = sum(map(len, texts)), sum(text.count("\n") for text in texts)
        is_alike = (
            choices == self._choices
            and characters <= min(self._characters + _MAX_NEW_CHARACTERS, _SHORT_TEXT)
            and lines <= self._lines + _MAX_NEW_LINES
        )
        self._choices, self._characters, self._lines = choices, characters, lines
        return self._was_quick and is_alike

    def doubt(self) -> None:
        """The next drawing is of more than a key, so the last one says nothing about it."""
        self._choices = None

    def learn(self, cpu_seconds: float, *, may_wait: bool) -> None:
        """How the last drawing went."""
        self._was_quick = cpu_seconds < _QUICK_SECONDS and not may_wait
