"""Move data between Python, NumPy and Arrow.

`pyarrow.array` and `to_numpy` would do it, but they import pandas, which takes longer than auditing 50,000 rows.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Numbers = NDArray[Any]


def offsets_of(sizes: Numbers) -> Numbers:
    """Where each of these consecutive runs starts, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)])


def join(parts: Sequence[bytes]) -> tuple[bytes, Numbers]:
    return b"".join(parts), offsets_of(np.fromiter(map(len, parts), np.int64, len(parts)))


def slices(data: bytes, offsets: Numbers) -> pa.Array:
    """The stretches of `data` between consecutive offsets, without a copy."""
    return pa.Array.from_buffers(pa.large_binary(), len(offsets) - 1, [None, pa.py_buffer(offsets), pa.py_buffer(data)])


def numbers(array: pa.Array, dtype: type[np.generic]) -> Numbers:
    return np.frombuffer(array.buffers()[1], dtype, len(array))


def contents(array: pa.Array) -> tuple[memoryview, Numbers]:
    """The inverse of `slices`."""
    _, offsets, data = array.buffers()
    return memoryview(data or b"").cast("B"), np.frombuffer(offsets, np.int64, len(array) + 1)
