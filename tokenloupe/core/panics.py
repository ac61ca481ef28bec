"""Catch the failures of libraries that are written in Rust."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.wording import first_line


@contextmanager
def explain_failure(message: Callable[[str], str], *, only_from_rust: bool = False) -> Iterator[None]:
    """Turn a library's error or panic into a TokenloupeError. `message` is given the library's own words.

    A panic is a BaseException, so `except Exception` would let it through. Wrap the library's call alone, or a bug of
    ours is blamed on the input. Around our own code, `only_from_rust` takes just panics and tokenizers' bare Exception.
    """
    try:
        yield
    except (TokenloupeError, MemoryError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:
        if only_from_rust and isinstance(error, Exception) and type(error) is not Exception:
            raise
        raise TokenloupeError(message(first_line(error))) from error
