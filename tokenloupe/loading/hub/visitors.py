"""What visitors may have a shared server download: only what is open to everyone, and only so much."""

import json
import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress

from tokenloupe.core.errors import TokenloupeError
from tokenloupe.core.messages import Message
from tokenloupe.core.serving import ServerOptions
from tokenloupe.loading.catalog import CHECKPOINTS
from tokenloupe.loading.converted import cache_folder
from tokenloupe.loading.hub.address import Address, read_address, suggestion

MAX_CHECKPOINT_BYTES = 50 * 1024**2
MAX_TOTAL_BYTES = 2 * 1024**3
# Each file counts for at least this much, which bounds the number of requests too.
_MIN_FILE_BYTES = 1024**2
_RECORD = "visitors-downloads-v1.json"
_ADVICE = "Pick a checkpoint from the list, or run Tokenloupe on your own machine."

_lock = threading.Lock()


def is_anonymous(address: Address) -> bool:
    """Whether to ask the Hub without the token. If others can connect, only the owner's checkpoints may use it."""
    options = ServerOptions.from_environment()
    return options.is_shared and not _is_among(address, options.checkpoints)


def is_visitors_choice(address: Address) -> bool:
    """Whether a checkpoint is neither the owner's nor in the picker, so that nobody vouches for its files."""
    return not _is_among(address, (*ServerOptions.from_environment().checkpoints, *CHECKPOINTS))


def is_strangers_choice(address: Address) -> bool:
    """Whether a checkpoint is a visitor's choice on a server to which others than its owner can connect."""
    return ServerOptions.from_environment().is_shared and is_visitors_choice(address)


def reserve_room(address: Address, commit: str, sizes: Iterable[int]) -> None:
    """Count a download before it starts. Nothing is deleted to make room, since the cache may be the owner's too."""
    size = sum(max(one, _MIN_FILE_BYTES) for one in sizes)
    if size > MAX_CHECKPOINT_BYTES:
        limit = MAX_CHECKPOINT_BYTES >> 20
        raise TokenloupeError(
            f"The tokenizer files of {address} are over this server's limit of {limit} MB.", f"{_ADVICE}"
        )
    record = cache_folder() / _RECORD
    with _lock:
        try:
            counted = json.loads(record.read_bytes()) if record.exists() else {}
            if (key := f"{address}@{commit}") in counted:
                return
            if sum(counted.values()) + size > MAX_TOTAL_BYTES:
                raise TokenloupeError("This server has no room left for checkpoints that visitors name.", f"{_ADVICE}")
            record.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            record.with_suffix(".new").write_text(json.dumps(counted | {key: size}))
            record.with_suffix(".new").replace(record)
        except (OSError, ValueError) as error:
            raise TokenloupeError(
                f"This server cannot keep its count of downloads in {_RECORD}.", f"{_ADVICE}"
            ) from error


def refusal(address: Address) -> Message:
    return Message(
        f"{address.name} was not found on the Hub, or is private or gated.",
        "Others can connect to this server, so it loads only what is open to everyone, and what its owner "
        f"named on the command line. Check the spelling, or upload its tokenizer.{suggestion(address.name)}",
    )


def _is_among(address: Address, names: Sequence[str]) -> bool:
    for name in names:
        with suppress(TokenloupeError):  # It is a path.
            if read_address(name) == address:
                return True
    return False
