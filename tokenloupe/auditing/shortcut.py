"""Cut many texts into words at once, by the rule of `core.cutting`, so that each distinct word is encoded once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from tokenloupe.auditing.arrays import Numbers, join, numbers, slices
from tokenloupe.core.cutting import WHITE_SPACE

_SPACE = 0x20
_WIDE_SPACES = [space.encode() for space in WHITE_SPACE if not space.isascii()]
# Indexed by a character's last two bytes. A few other characters end alike, and merely lose their cut.
_MAY_END_WHITE_SPACE = np.zeros((256, 256), bool)
_MAY_END_WHITE_SPACE[:, : _SPACE + 1] = True
_MAY_END_WHITE_SPACE[[space[-2] for space in _WIDE_SPACES], [space[-1] for space in _WIDE_SPACES]] = True


@dataclass(frozen=True)
class Pieces:
    """Texts as runs of pieces, with each distinct piece stored once."""

    distinct: list[bytes]
    order: pa.Array
    """For every piece in turn, its place in `distinct`."""
    starts: Numbers
    """Where each text starts in `order`, and where the last one ends."""

    def counts(self, among: Numbers | None = None) -> Numbers:
        """How often each distinct piece occurs, in all texts or in those marked true."""
        order = numbers(self.order, np.int32)
        chosen = order if among is None else order[np.repeat(among, np.diff(self.starts))]
        return np.bincount(chosen, minlength=len(self.distinct))


def cut_at_spaces(texts: Sequence[bytes]) -> Pieces:
    data, offsets = join(texts)
    raw = np.frombuffer(data, np.uint8)
    before = np.flatnonzero(raw[1:] == _SPACE)
    is_cut = np.zeros(len(data) + 1, bool)
    is_cut[1:][before] = ~_MAY_END_WHITE_SPACE[raw[before - 1], raw[before]]
    is_cut[offsets] = True
    cuts = np.flatnonzero(is_cut)
    return _pieces(slices(data, cuts), np.searchsorted(cuts, offsets))


def keep_whole(texts: Sequence[bytes]) -> Pieces:
    return _pieces(slices(*join(texts)), np.arange(len(texts) + 1))


def _pieces(array: pa.Array, starts: Numbers) -> Pieces:
    encoded = array.dictionary_encode()
    return Pieces(encoded.dictionary.to_pylist(), encoded.indices, starts)
