"""The one error that users see, and the changes of setting that can come with it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Fix:
    """A change that resolves an error or a finding: settings of `inspect`, or `add_prefix_space` of `load`."""

    label: str
    changes: Mapping[str, object]


class TokenloupeError(Exception):
    """A failure that the user can cause. The message is plain text that names the cause and the fix."""

    def __init__(self, message: str, fixes: Sequence[Fix] = ()) -> None:
        super().__init__(message)
        self.fixes = tuple(fixes)
