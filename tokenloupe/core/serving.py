"""Read and write the app's options. They are environment variables, so that Streamlit and the workers get them too.

Each flag of the `tokenloupe` command has a variable: `--allow-host` is TOKENLOUPE_ALLOW_HOST.
"""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self
from urllib.parse import urlsplit

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.wording import quoted

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
_PREFIX = "TOKENLOUPE_"
_ON, _OFF = ("1", "true", "yes", "on"), ("0", "false", "no", "off")


@dataclass(frozen=True)
class ServerOptions:
    checkpoints: tuple[str, ...]
    """The checkpoints on offer, with the default first. The app opens no local path that is not listed here."""
    restricted: bool
    """Whether visitors may load only `checkpoints`."""
    is_public: bool
    """Whether the server is open to the world. Its visitors get a warning and lower limits."""
    is_shared: bool
    """Whether anyone but the owner can connect. The app detects this, and then does not use the owner's Hub token."""

    @classmethod
    def from_environment(cls) -> Self:
        checkpoints, is_public = read_list("checkpoints"), read_switch("public")
        is_restricted = bool(checkpoints) and read_switch("restrict")
        return cls(checkpoints, is_restricted, is_public, is_shared=is_public or read_switch("shared"))


def variable(option: str) -> str:
    return _PREFIX + option.upper()


def read_text(option: str) -> str:
    return os.environ.get(variable(option), "").strip()


def read_switch(option: str) -> bool:
    text = read_text(option).lower() or "0"
    if text not in _ON + _OFF:
        raise TokenloupeError(f"{variable(option)} cannot be {quoted(text)}.", "Set it to 1 or 0.")
    return text in _ON


def read_list(option: str) -> tuple[str, ...]:
    """Read a list of names, separated by spaces or commas. A JSON list works too, for paths that contain those."""
    text = read_text(option)
    if not text.startswith("["):
        return tuple(text.replace(",", " ").split())
    try:
        return tuple(map(str, json.loads(text)))
    except ValueError:
        raise TokenloupeError(
            f"{variable(option)} is not a JSON list.", "Write its names with spaces between."
        ) from None


def write_option(option: str, value: object) -> None:
    os.environ[variable(option)] = json.dumps(value) if isinstance(value, list | tuple) else str(value)


def adopt_secrets(secrets: Mapping[str, object], *, already_set: Mapping[str, str]) -> None:
    """Copy our options from Streamlit's secrets into the environment, unless they were already set there."""
    for name, value in secrets.items():
        if name.startswith(_PREFIX):
            write_option(name.removeprefix(_PREFIX), already_set.get(name, value))


def host_name(address: str) -> str:
    """Return the host's name in an address, or "" if there is none.

    >>> host_name("https://Class.example.org:8443/x")
    'class.example.org'
    """
    is_bare_ipv6 = address.count(":") > 1 and "[" not in address and "/" not in address
    try:
        return address if is_bare_ipv6 else urlsplit(address if "//" in address else f"//{address}").hostname or ""
    except ValueError:
        return ""


def check_restriction(is_asked_for: bool, checkpoints: Sequence[str]) -> None:
    """Refuse --restrict without checkpoints. Otherwise the server would be open while its owner thinks it is not."""
    if is_asked_for and not checkpoints:
        raise TokenloupeError(
            "--restrict needs the checkpoints to allow.",
            f"Name them, as in `tokenloupe CHECKPOINT --restrict`, or set {variable('checkpoints')}.",
        )
