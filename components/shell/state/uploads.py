"""What a visitor has uploaded, so that the page can say which files a reload has lost."""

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
    """An upload whose encoding had to be guessed. It is kept so that the visitor can have it read in another."""

    file: UploadedFile
    guess: Guess
    encoding: str


class UploadsState(State):
    """Uploads are too large for the browser to keep, but their names tell a visitor what has to be given again."""

    names: dict[str, str] = {}
    """The name of each upload, by its uploader's key."""
    present: set[str] = unsaved(set)
    """The keys of the uploads that the server still has."""
    rounds: dict[str, int] = unsaved(dict)
    """How often each uploader was used. The count goes into its widget's key, which empties it after each use."""
    failures: dict[str, Message] = unsaved(dict)
    guessed: dict[str, list[GuessedFile]] = unsaved(dict)

    def lost(self) -> list[str]:
        return [name for key, name in self.names.items() if key not in self.present]

    def remember(self, key: str, name: str) -> None:
        self.names[key] = name
        self.present.add(key)

    def forget(self, key: str) -> None:
        """Forget an upload that the visitor no longer uses, so that it is not reported as lost."""
        self.names.pop(key, None)
        self.guessed.pop(key, None)
