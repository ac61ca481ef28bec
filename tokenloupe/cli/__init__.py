"""The `tokenloupe` command. Only results go to standard output; bad input exits with 2 and one message."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from tokenloupe.core.errors import TokenloupeError

# Each is a module here with `add_arguments` and `run`. Anything else starts the app.
_COMMANDS = ("encode", "audit", "fetch")


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    name = words.pop(0) if words and words[0] in _COMMANDS else None
    command = import_module(f"{__name__}.{name or 'serve'}")
    parser = argparse.ArgumentParser(
        prog=f"tokenloupe {name or ''}".strip(),
        description=command.__doc__,
        epilog=None if name else f"Other commands: {', '.join(_COMMANDS)}. Each has its own --help.",
        allow_abbrev=False,
    )
    command.add_arguments(parser)
    arguments = parser.parse_intermixed_args(words)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        command.run(arguments)
        sys.stdout.flush()
    except TokenloupeError as error:
        print(f"tokenloupe: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # The reader, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0
