"""Install Tokenloupe into .venv if need be, then start the app (`python run.py`) or test it (`python run.py test`).

`python run.py test` leaves out the tests that are marked slow. `test slow` runs only those, `test all` runs every test,
and `test quick` only the heart of the engine. Any further arguments go to `tokenloupe`, or to pytest.
"""

import hashlib
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
_OLDEST_PYTHON = (3, 11)
_IN_PARALLEL = ["-q", "-n2", "--dist=loadgroup", "--no-loadscope-reorder"]
_TEST_RUNS: dict[tuple[str, ...], list[str]] = {
    (): [*_IN_PARALLEL, "-m", "not slow"],
    ("slow",): [*_IN_PARALLEL, "-m", "slow"],
    ("all",): _IN_PARALLEL,
    ("quick",): ["-q", *(f"tests/engine/test_{name}.py" for name in ("cases", "ids", "display", "bad_input"))],
}


def main(arguments: list[str]) -> int:
    if sys.version_info < _OLDEST_PYTHON:
        sys.exit(f"Tokenloupe needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    if arguments[:1] == ["test"]:
        install(".[dev]")
        options = _TEST_RUNS.get(tuple(arguments[1:]), arguments[1:])
        return subprocess.call([PYTHON, "-m", "pytest", *options], cwd=ROOT)
    install(".")
    return subprocess.call([PYTHON, "-m", "tokenloupe", *arguments])


def install(target: str) -> None:
    """Only when the requirements have changed, so that later starts are quick and need no network."""
    lists = b"".join((ROOT / name).read_bytes() for name in ("requirements.txt", "tests/requirements.txt"))
    done = ENVIRONMENT / f"installed-{hashlib.sha256(target.encode() + lists).hexdigest()[:16]}"
    if not done.exists():
        print("Installing into .venv. This takes a minute or two, once.", file=sys.stderr)
        if not PYTHON.exists():
            venv.create(ENVIRONMENT, with_pip=True, symlinks=sys.platform != "win32")
        if subprocess.call([PYTHON, "-m", "pip", "install", "--quiet", "-e", target], cwd=ROOT, stdout=sys.stderr):
            sys.exit("The installation failed. pip's message above says why.")
        done.touch()


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
