"""Start the app, to see exactly what a language model receives for a text."""

import argparse
import os
import socket
import sys
from pathlib import Path

from tokenloupe import __version__
from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.serving import ServerOptions
from tokenloupe.core.wording import first_line, quoted
from tokenloupe.loading import load

_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
_ALL_INTERFACES = ("0.0.0.0", "::")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "checkpoints", nargs="*", metavar="CHECKPOINT", help="Hub names or paths to offer; the app opens on the first"
    )
    parser.add_argument("--port", type=int, metavar="N", help="default: 8501, or the next free one")
    parser.add_argument("--host", default="127.0.0.1", metavar="H", help="where to listen (default: this machine only)")
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")
    parser.add_argument("--version", action="version", version=f"tokenloupe {__version__}")
    group = parser.add_argument_group("serving a class")
    group.add_argument("--restrict", action="store_true", help="allow only the named checkpoints, and no uploaded ones")
    group.add_argument("--lessons", metavar="DIR", help="a folder of your own lessons")
    group.add_argument("--base-path", default="", metavar="PATH", help="the sub-path behind a reverse proxy")
    group.add_argument(
        "--allow-host", action="append", default=[], metavar="NAME", help="a name that visitors use for this server"
    )


def run(arguments: argparse.Namespace) -> None:
    if arguments.restrict and not arguments.checkpoints:
        raise TokenloupeError("--restrict needs the checkpoints to allow. Name them: tokenloupe CHECKPOINT --restrict")
    _check_address(arguments.host, arguments.port)
    sources = tuple(map(_source, arguments.checkpoints))
    os.environ.update(ServerOptions(sources, arguments.restrict).to_environment())
    if arguments.lessons:
        if not Path(arguments.lessons).is_dir():
            raise TokenloupeError(f"There is no folder at {quoted(arguments.lessons, 200)}. Check --lessons.")
        os.environ["TOKENLOUPE_LESSONS"] = str(Path(arguments.lessons).resolve())

    from streamlit.web import cli

    sys.argv = ["streamlit", "run", str(_app_script()), *streamlit_flags(arguments)]
    cli.main(prog_name="streamlit")


def streamlit_flags(arguments: argparse.Namespace) -> list[str]:
    flags = [f"--server.address={arguments.host}", "--browser.gatherUsageStats=false"]
    # On loopback, checking the Host header stops a web page from reaching the app through a name of its own.
    is_open = arguments.host not in _LOOPBACK_NAMES and not arguments.allow_host
    names = ["*"] if is_open else [*_LOOPBACK_NAMES, *arguments.allow_host]
    flags += [f"--server.allowedHosts={name}" for name in names]
    if arguments.host in _ALL_INTERFACES:
        # Or Streamlit would ask an outside service for this machine's public address.
        flags.append(f"--browser.serverAddress={next(iter(arguments.allow_host), socket.gethostname())}")
    if arguments.port is not None:
        flags.append(f"--server.port={arguments.port}")
    if arguments.base_path:
        flags.append(f"--server.baseUrlPath={arguments.base_path.strip('/')}")
    return [*flags, "--server.headless=true"] if arguments.no_browser else flags


def _app_script() -> Path:
    """Inside the package when installed from a wheel, and beside it in a checkout."""
    package = Path(__file__).parent.parent
    return (package / "_app" if (package / "_app").is_dir() else package.parent) / "app.py"


def _source(name: str) -> str:
    """A path is checked now, while someone is looking at the terminal. A Hub name loads when it is first picked."""
    path = Path(name).expanduser()
    if not os.path.exists(path) and not name.startswith(("/", ".", "~")):  # noqa: PTH110 (Path.exists can raise)
        return name
    load(name)
    return str(path.absolute())


def _check_address(host: str, port: int | None) -> None:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, port or 0), family=family).close()
    except (OSError, OverflowError, UnicodeError) as error:
        raise TokenloupeError(
            f"Cannot listen on {quoted(host)}, port {port or 8501}: {first_line(error)}. Change --port or --host."
        ) from None
