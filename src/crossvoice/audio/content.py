"""The bytes of an encoded recording, on disk or in memory."""

import io
import os
import re
import stat
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from crossvoice.audio.decoder import DecodingError

_SEARCH_BYTES = 1 << 20
_LONGEST_MATCH = 32


@dataclass(frozen=True)
class Content:
    """The bytes of `origin` from `start` to `stop`."""

    origin: Path | bytes = field(repr=False)
    start: int
    stop: int
    version: tuple[int, ...] = ()  # of a file; it differs once the file has changed

    @classmethod
    def of(cls, origin: Path | bytes) -> "Content":
        """The whole of a file, or of some bytes."""
        if isinstance(origin, bytes):
            return cls(origin, 0, len(origin))
        if "\0" in str(origin):
            raise DecodingError("its name holds a NUL character. Check the path.")
        status = origin.stat()
        if not stat.S_ISREG(status.st_mode):
            raise DecodingError("it is a folder, pipe or device. Give an audio file.")
        return cls(origin, 0, status.st_size, (status.st_ino, status.st_mtime_ns, status.st_ctime_ns))

    @property
    def size(self) -> int:
        """The number of bytes."""
        return self.stop - self.start

    @property
    def is_file(self) -> bool:
        """Whether it is a whole file on disk."""
        return bool(self.version)

    def part(self, start: int, stop: int) -> "Content":
        """The bytes between two offsets, counted from the start of this content."""
        return replace(self, start=self.start + start, stop=self.start + stop, version=())

    def open(self) -> io.RawIOBase:
        """Open it as a file without a name, as the decoding libraries may trust an extension over the content."""
        if isinstance(self.origin, bytes):
            return _Window(io.BytesIO(self.origin), self.start, self.stop)
        file = io.FileIO(os.open(self.origin, os.O_RDONLY | getattr(os, "O_BINARY", 0)))
        return file if self.is_file else _Window(file, self.start, self.stop)

    def read(self, start: int, size: int) -> bytes:
        """At most `size` bytes from an offset."""
        with self.open() as file:
            file.seek(start)
            return file.read(size)

    def find(self, pattern: bytes) -> Iterator[int]:
        """The offset of each match of a short regular expression."""
        for start in range(0, self.size, _SEARCH_BYTES):
            matches = re.finditer(pattern, self.read(start, _SEARCH_BYTES + _LONGEST_MATCH), re.DOTALL)
            yield from (start + match.start() for match in matches if match.start() < _SEARCH_BYTES)


class _Window(io.RawIOBase):
    """A stretch of a file, as a file of its own."""

    def __init__(self, file: io.FileIO | io.BytesIO, start: int, stop: int) -> None:
        self._file, self._start, self._size, self._position = file, start, stop - start, 0

    def readinto(self, buffer: Any) -> int:
        self._file.seek(self._start + min(self._position, self._size))
        count = self._file.readinto(memoryview(buffer)[: max(0, self._size - self._position)]) or 0
        self._position += count
        return count

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = max(0, (0, self._position, self._size)[whence] + offset)
        return self._position

    def readable(self) -> bool:
        return True

    seekable = readable

    def close(self) -> None:
        self._file.close()
        super().close()
