from dataclasses import dataclass

from components.shell.state import State, unsaved
from tokenloupe.core.messages import Message
from tokenloupe.core.text_files import Guess


@dataclass(frozen=True)
class UploadedFile:
    name: str
    content: bytes

    def getvalue(self) -> bytes:
        return self.content


@dataclass
class GuessedFile:
    """An upload in a legacy encoding. It is kept so that the visitor can have it read in another."""

    file: UploadedFile
    guess: Guess
    encoding: str


class UploadsState(State):
    """Uploads are too large for the browser to keep, but their names tell a visitor what has to be given again."""

    names: dict[str, str] = {}
    """By the uploader's key."""
    present: set[str] = unsaved(set)
    rounds: dict[str, int] = unsaved(dict)
    failures: dict[str, Message] = unsaved(dict)
    guessed: dict[str, list[GuessedFile]] = unsaved(dict)

    def lost(self) -> list[str]:
        return [name for key, name in self.names.items() if key not in self.present]

    def remember(self, key: str, name: str) -> None:
        self.names[key] = name
        self.present.add(key)

    def forget(self, key: str) -> None:
        """Call when the visitor no longer uses an upload."""
        self.names.pop(key, None)
        self.guessed.pop(key, None)
