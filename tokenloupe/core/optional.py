"""Handle libraries that may not be installed. A feature that needs one tells the user what to install."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from tokenloupe.core.errors import TokenloupeError

# These libraries have one name in Python and another in pip.
_PACKAGES = {
    "google": "protobuf",
    "python_calamine": "python-calamine",
    "tiktoken_ext": "tiktoken",
    "distributed": '"dask[distributed]"',
}


class MissingLibraryError(TokenloupeError):
    """A feature needs a library that is not installed."""


@contextmanager
def needed_for(feature: str) -> Iterator[None]:
    """Turn a failed import into an error that says what to install.

    Wrap the import of an optional library in it, or the import of one of our modules that needs such a library:

        with needed_for("Reading an Excel file"):
            import python_calamine
    """
    try:
        yield
    except ModuleNotFoundError as error:
        module = (error.name or "").partition(".")[0]
        if module in ("", "tokenloupe"):
            raise
        package = _PACKAGES.get(module, module)
        raise MissingLibraryError(
            f"{feature} needs a library that is not installed.", f"Run: pip install {package}"
        ) from error


def is_installed(module: str) -> bool:
    """Tell whether a library can be imported. Use it where the work can also be done without that library."""
    return find_spec(module) is not None
