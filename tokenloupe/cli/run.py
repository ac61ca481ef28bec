"""Run a Python script, and report on its calls to tokenizers, collators and models. It exits as the script does."""

import argparse
import builtins
import os
import sys
import time
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType

from tokenloupe.cli.gate import add_gate_options
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.wording import quoted, visible
from tokenloupe.findings.gate import NOT_CHECKED
from tokenloupe.watching.patches import watching
from tokenloupe.watching.watcher import StoppedError, Watcher

_QUIET_SECONDS = 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_gate_options(parser)
    parser.usage = "%(prog)s [--strict] [--ignore CODE]... SCRIPT [ARG...]"
    parser.add_argument("words", metavar="SCRIPT", nargs=argparse.PARSER, help="a Python file, and its own arguments")


def run(arguments: argparse.Namespace) -> int:
    script, *words = arguments.words[arguments.words[0] == "--" :]
    source, watcher, process = _read(script), Watcher(arguments.strict, arguments.ignore), os.getpid()
    watcher.adds_notes = False  # The report follows the traceback.
    watcher.after_check = _Announcer(watcher)
    with watching(watcher):
        status = _execute(source, script, words, arguments.strict)
    if os.getpid() != process:  # The script has forked, and the first process reports for both.
        return status
    print(watcher.report, file=sys.__stderr__)
    if arguments.strict and (errors := watcher.errors()):
        code = NOT_CHECKED if list(errors) == [NOT_CHECKED] else "CODE"
        print(f"Stopped by --strict. To let a finding pass, add --ignore {code}.", file=sys.__stderr__)
        return 1
    return status


def _read(script: str) -> bytes:
    if script.endswith(".ipynb"):
        raise TokenloupeError("A notebook cannot be run here.", "In a cell, write `with tokenloupe.watch() as seen:`.")
    try:
        return Path(script).read_bytes()
    except OSError as error:
        advice = "Leave out the word python." if script.startswith("python") else "Name a Python file."
        raise TokenloupeError(f"{quoted(script, 200)} cannot be read ({error.strerror}).", advice) from None


def _execute(source: bytes, script: str, words: list[str], is_strict: bool) -> int:
    """Run a script as `python` does, and return its exit status.

    `runpy` would put our own `__main__` back too early for the script's threads and exit handlers.
    """
    path = str(Path(script).absolute())
    main = ModuleType("__main__")
    vars(main).update(__file__=path, __loader__=SourceFileLoader("__main__", path), __builtins__=builtins)
    sys.modules["__main__"], sys.argv = main, [script, *words]
    if not sys.flags.safe_path:
        sys.path[0] = str(Path(script).resolve().parent)
    try:
        exec(compile(source, path, "exec", dont_inherit=True), vars(main))
    except SystemExit as leaving:
        if leaving.code is None or isinstance(leaving.code, int):
            return leaving.code or 0
        print(leaving.code, file=sys.stderr)
        return 1
    except BaseException as error:
        if not (isinstance(error, StoppedError) and is_strict):  # The report says the same, and where.
            error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
            sys.excepthook(type(error), error, error.__traceback__)
        return 130 if isinstance(error, KeyboardInterrupt) else 1
    return 0


class _Announcer:
    """Names each error while a long run goes on, so that nobody waits hours for the report."""

    def __init__(self, watcher: Watcher) -> None:
        self.watcher, self.process = watcher, os.getpid()
        self.next_look: float | None = None
        self.announced: set[str] = set()

    def __call__(self) -> None:
        self.next_look = self.next_look or time.monotonic() + _QUIET_SECONDS
        if time.monotonic() < self.next_look or os.getpid() != self.process:
            return
        self.next_look = None
        for code, message in self.watcher.errors().items():
            if code not in self.announced:
                self.announced.add(code)
                print(f"\ntokenloupe: error {code}: {visible(message)}", file=sys.stderr)
