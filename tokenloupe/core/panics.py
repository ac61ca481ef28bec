"""Catch the failures of libraries that are written in Rust."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.messages import Message
from tokenloupe.core.wording import first_line


@contextmanager
def explain_failure(message: Callable[[str], str | Message], *, only_from_rust: bool = False) -> Iterator[None]:
    """Turn a library's error, or a Rust panic, into a TokenloupeError. `message` makes its text from the library's.

    A panic is a BaseException, so `except Exception` would miss it. Wrap only the call to the library, or a bug of ours
    would be blamed on the user's input. If our own code must be inside too, set `only_from_rust`. Then only panics are
    caught, and the plain `Exception` that the tokenizers library raises.
    """
    try:
        yield
    except (TokenloupeError, MemoryError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:
        if only_from_rust and isinstance(error, Exception) and type(error) is not Exception:
            raise
        raise TokenloupeError(message(first_line(error))) from error
