"""The kinds of compression, known by a file's first bytes."""

import bz2
import gzip
import io
import lzma
import re
from typing import BinaryIO, Literal, cast

import pyarrow as pa

Compression = Literal["gzip", "bz2", "xz", "zstd"]
COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst", ".zstd")
_SIGNATURES: dict[Compression, bytes] = {
    "gzip": rb"\x1f\x8b",
    "bz2": rb"BZh[1-9]1AY&SY",
    "xz": rb"\xfd7zXZ\x00",
    "zstd": rb"\x28\xb5\x2f\xfd",
}


def compression_of(start: bytes) -> Compression | None:
    return next((kind for kind, signature in _SIGNATURES.items() if re.match(signature, start)), None)


def unpacked(stored: BinaryIO, compression: Compression) -> BinaryIO:
    if compression == "zstd":
        return cast(BinaryIO, io.BufferedReader(pa.CompressedInputStream(stored, "zstd")))
    return cast(BinaryIO, {"gzip": gzip, "bz2": bz2, "xz": lzma}[compression].open(stored))
