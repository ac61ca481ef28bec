"""The one error that users see, and the changes of setting that can come with it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from typing import Literal, Self

from tokenloupe.core.messages import Message, Option


@dataclass(frozen=True)
class Edit:
    """A change to the input's text. It names no position, so it still fits after more typing."""

    action: Literal["replace", "compose", "append", "prepend", "trim"]
    """Replace `old` with `new` everywhere; apply NFC; add `new` at one end; or remove `old` from the end,
    or without it the final spaces."""
    old: str = ""
    new: str = ""
    box: str | None = None
    """The field of the input. None is every field that holds text."""


@dataclass(frozen=True)
class Fix:
    """A change that resolves an error or a finding."""

    label: str
    changes: Mapping[str, object]
    """Keyword arguments of the same call, or `add_prefix_space` of `load`."""
    edits: tuple[Edit, ...] = ()


class TokenloupeError(Exception):
    """A failure that the user can cause. The message is plain text that names the cause and the fix.

    Give it a headline and then the parts of the detail, as `Message` takes them, or give it a whole message.

    >>> TokenloupeError("The text is empty.", "Type one.").message.headline
    'The text is empty.'
    """

    def __init__(self, message: str | Message, *detail: str | Option, fixes: Sequence[Fix] = ()) -> None:
        self.message = Message(str(message), *detail) if detail else Message.of(message)
        super().__init__(str(self.message))
        self.fixes = tuple(fixes)


class LimitError(TokenloupeError):
    """The input is past one of our own limits. The library itself may well accept it."""


class UnsupportedLibraryError(TokenloupeError):
    """The installed version of a library lacks something that we rely on."""

    @classmethod
    def of(cls, library: str, change: str) -> Self:
        return cls(
            f"Tokenloupe cannot do this with {library} {version(library)}: {change}.",
            f"Install another version of {library}, or a newer Tokenloupe.",
        )
