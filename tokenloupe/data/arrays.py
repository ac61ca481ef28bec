"""Move data between Python, NumPy and Arrow.

`pyarrow.array` and `to_numpy` would do it, but they import pandas, which takes longer than auditing 50,000 rows.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Numbers = NDArray[Any]
Strings = Any
"""An Arrow array of large strings, with no nulls."""

_MAY_START_WHITE_SPACE = np.zeros(256, bool)
_MAY_START_WHITE_SPACE[[*range(0x21), 0xC2, 0xE1, 0xE2, 0xE3]] = True


def offsets_of(sizes: Numbers) -> Numbers:
    """Where each of these consecutive runs starts, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])


def join(parts: Sequence[bytes]) -> tuple[bytes, Numbers]:
    return b"".join(parts), offsets_of(np.fromiter(map(len, parts), np.int64, len(parts)))


def slices(data: bytes | Numbers, offsets: Numbers) -> pa.Array:
    """The bytes of `data` between consecutive offsets, without a copy."""
    return pa.Array.from_buffers(pa.large_binary(), len(offsets) - 1, [None, pa.py_buffer(offsets), pa.py_buffer(data)])


def strings(texts: Sequence[str]) -> Strings:
    return slices(*join(list(map(str.encode, texts)))).view(pa.large_string())


def contents(array: pa.Array) -> tuple[Numbers, Numbers]:
    """The inverse of `slices`: the bytes, and the offsets into them."""
    _, offsets, data = array.buffers()
    ends = np.frombuffer(offsets, np.int64, len(array) + 1, 8 * array.offset)
    return np.frombuffer(data or b"", np.uint8)[ends[0] : ends[-1]], ends - ends[0] if ends[0] else ends


def take(array: pa.Array, places: Numbers | Sequence[int]) -> pa.Array:
    indices = np.ascontiguousarray(places, np.int32)
    return array.take(pa.Array.from_buffers(pa.int32(), len(indices), [None, pa.py_buffer(indices)]))


def distinct(array: pa.Array) -> tuple[pa.Array, Numbers]:
    """Each value once, in order of first appearance, and every entry's place among them."""
    encoded = array.dictionary_encode()
    return encoded.dictionary, np.frombuffer(encoded.indices.buffers()[1] or b"", np.int32, len(array))


def has_blank(texts: Strings) -> bool:
    """Whether a text is empty or only white space."""
    data, ends = contents(texts)
    if not np.diff(ends).all():
        return True
    return any(map(str.isspace, take(texts, np.flatnonzero(_MAY_START_WHITE_SPACE[data[ends[:-1]]])).to_pylist()))


def runs(is_marked: Numbers, breaks: Numbers) -> tuple[Numbers, Numbers]:
    """Where each run of marked entries starts and ends. No run reaches across one of the places in `breaks`."""
    is_joined = np.zeros(len(is_marked) + 1, bool)
    is_joined[1:-1] = is_marked[1:] & is_marked[:-1]
    is_joined[breaks] = False
    return np.flatnonzero(is_marked & ~is_joined[:-1]), np.flatnonzero(is_marked & ~is_joined[1:]) + 1
