"""JSON for the live channel. orjson writes it several times faster, where it is installed."""

import json
from collections.abc import Mapping
from contextlib import suppress

from tokenloupe.core.optional import is_installed

if HAS_ORJSON := is_installed("orjson"):
    import orjson


def to_json(data: object) -> bytes:
    if HAS_ORJSON:
        # orjson refuses a lone surrogate, which a visitor's text can hold. The json module then writes it.
        with suppress(orjson.JSONEncodeError):
            return orjson.dumps(data, option=orjson.OPT_NON_STR_KEYS)
    try:
        return json.dumps(data, allow_nan=False).encode()
    except ValueError:  # A browser cannot read NaN, so write null in its place, as orjson does.
        return json.dumps(json.loads(json.dumps(data), parse_constant=lambda _: None)).encode()


def to_json_object(written: Mapping[str, bytes]) -> bytes:
    """Make a JSON object of values that are JSON already, so that a large one is not encoded twice."""
    return b"{%b}" % b",".join(b"%b:%b" % (to_json(name), value) for name, value in written.items())
