"""A text file's lines, as places in its bytes."""

import codecs
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from imputelab.files.formats.grid import Rows

_BOM = "\ufeff"
_PIECE = 4_000_000  # bytes; arrays of this size stay in the cache


class Lines:
    """The text in UTF-8, whatever the file's encoding. Lines count from 0."""

    def __init__(self, data: bytes, encoding: str) -> None:
        self.codec = _exact_codec(data, encoding)
        is_plain = self.codec in ("ascii", "utf-8") and data.isascii()
        self.data = data if is_plain else data.decode(self.codec).encode()
        self.bytes = np.frombuffer(self.data, np.uint8)
        ends = self.find("\n")
        if b"\r" in self.data:
            returns = self.find("\r")
            alone = self.bytes[np.minimum(returns + 1, len(self.data) - 1)] != ord("\n")
            ends = np.sort(np.append(ends, returns[alone]))
        first = len(_BOM.encode()) * self.data.startswith(_BOM.encode())
        # Where each line starts, and at last where the text ends.
        self.starts = np.concatenate(
            [[first], ends[ends + 1 < len(self.data)] + 1, [len(self.data)]]
        )

    def __len__(self) -> int:
        return len(self.starts) - 1

    def text(self, first: int, stop: int) -> str:
        return self.data[self.starts[first] : self.starts[min(stop, len(self))]].decode()

    def texts(self, first: int = 0) -> Iterator[str]:
        """Each line from this one on, with its end."""
        for start in range(first, len(self), 500):
            yield from self.between(self.starts[start : start + 501]).to_pylist()

    def between(self, places: Rows) -> pa.Array:
        """The texts from each of these places to the next, without a copy."""
        offsets = pa.py_buffer(np.ascontiguousarray(places, dtype=np.int64))
        return pa.LargeStringArray.from_buffers(len(places) - 1, offsets, pa.py_buffer(self.data))

    def find(self, character: str, start: int = 0, stop: int | None = None) -> Rows:
        """The places of an ASCII character."""
        part = self.bytes[start:stop]
        found = [
            np.flatnonzero(part[at : at + _PIECE] == ord(character)) + (start + at)
            for at in range(0, len(part) + 1, _PIECE)
        ]
        return np.concatenate(found)

    def encoded(self, utf8: bytes) -> bytes:
        """Text in the file's own encoding."""
        return utf8 if self.codec == "utf-8" else utf8.decode().encode(self.codec)


def _exact_codec(data: bytes, encoding: str) -> str:
    """The codec that takes a byte-order mark for a character, and so writes it back as it was."""
    name = codecs.lookup(encoding).name.removesuffix("-sig")
    if name in ("utf-16", "utf-32"):
        return name + ("-be" if data.startswith(_BOM.encode(f"{name}-be")) else "-le")
    return name
