"""What we tell a user, kept in parts so that no interface has to take a sentence apart."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Option:
    """An option that settles what a message is about. The command has a flag for it, and the page has a control."""

    name: str
    """The flag without its leading dashes, such as "header-line"."""
    value: str = ""

    def __str__(self) -> str:
        return f" (--{self.name} {self.value})" if self.value else f" (--{self.name})"


@dataclass(init=False, unsafe_hash=True)
class Message:
    """A headline that says what happened, and a detail that says more or says what to do. Either may be empty.

    An option stands in the detail after the words that describe it. `str` writes its flag there, for the command and
    for Python. The page shows `detail`, which has no flags, and names its own controls for the `options`.

    >>> message = Message("The file has two sheets.", "Name the one to read", Option("sheet"), ".")
    >>> str(message)
    'The file has two sheets. Name the one to read (--sheet).'
    >>> message.detail
    'Name the one to read.'
    """

    headline: str
    parts: tuple[str | Option, ...]
    """The words and options of the detail, in order."""

    def __init__(self, headline: str, *parts: str | Option) -> None:
        self.headline, self.parts = headline, parts

    @classmethod
    def of(cls, message: "str | Message") -> "Message":
        """Take plain text as a detail with no headline, and leave a message as it is."""
        return message if isinstance(message, Message) else cls("", message)

    @property
    def detail(self) -> str:
        return "".join(part for part in self.parts if isinstance(part, str))

    @property
    def options(self) -> list[Option]:
        return [part for part in self.parts if isinstance(part, Option)]

    def starting_with(self, words: str) -> "Message":
        """Put words before the message, such as the name of the file that it is about."""
        return Message(words + self.headline, *self.parts) if self.headline else Message("", words, *self.parts)

    def __str__(self) -> str:
        return " ".join(filter(None, [self.headline, "".join(map(str, self.parts))]))
