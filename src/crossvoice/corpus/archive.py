"""Vectors in Kaldi's archives, and in the scripts that point into them."""

import re
from collections.abc import Iterator
from io import BufferedReader
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from crossvoice.arrays import Floats
from crossvoice.corpus.command import find_file
from crossvoice.corpus.limits import too_large
from crossvoice.corpus.text import Line, read_lines

MAX_ENTRY_MB = 4  # a GMM supervector of 2,048 Gaussians takes 1 MB

_LONGEST_ID = 4096
_RANGE = r"(?:\d{1,9}:\d{1,9}|:)"
_PLACE = re.compile(rf"(?P<file>.*?[^|\]])(?::(?P<offset>\d{{1,18}}))?(?:\[(?P<ranges>{_RANGE}(?:,{_RANGE})?)\])?")


class _Place(NamedTuple):
    id: str
    file: str
    offset: int
    part: tuple[slice, ...]


def read_archive(path: Path) -> Iterator[tuple[str, Floats]]:
    """The id and vector of each entry of a binary or text `.ark` file."""
    with path.open("rb") as file:
        while id := _next_id(file):
            yield id, _Entry(file, path).numbers()


def read_script(path: Path) -> Iterator[tuple[str, Floats]]:
    """The id and vector for each line of an `.scp` file: `id file`, then perhaps `:offset` and `[first:last]`."""
    for name, places in groupby(map(_place, read_lines(path)), lambda place: place.file):
        # A copied folder keeps the archive beside its script.
        found = (Path(name), path.parent / Path(name).name, find_file(name, path.parent))
        archive = next(filter(Path.is_file, found), Path(name))
        with archive.open("rb") as file:
            for place in places:
                file.seek(place.offset)
                yield place.id, _Entry(file, archive).numbers()[place.part].copy()


def _place(line: Line) -> _Place:
    id, *rest = line.text.split(maxsplit=1)
    if not (match := _PLACE.fullmatch("".join(rest))):
        raise line.error("It is not `id archive:offset`, and no command is run. Copy the vectors to an archive.")
    ranges = [bounds.split(":") for bounds in (match["ranges"] or ":").split(",")]
    part = tuple(slice(int(first), int(last) + 1) if first else slice(None) for first, last in ranges)
    return _Place(id, match["file"], int(match["offset"] or 0), part)


def _next_id(file: BufferedReader) -> str:
    """The word after any white space, with the one space that ends it. Empty at the end of the file."""
    id = b""
    for _ in range(_LONGEST_ID):
        byte = file.read(1)
        if not byte or (id and byte.isspace()):
            return id.decode("utf-8-sig")
        id += byte.strip()
    raise ValueError("there is no id")


class _Entry:
    """The bytes of one vector. kaldiio alone would trust any stated size, and take a short read for a short vector."""

    def __init__(self, file: BufferedReader, path: Path) -> None:
        self._file, self._path, self._left = file, path, MAX_ENTRY_MB * 10**6

    def numbers(self) -> Floats:
        # kaldiio's own loaders would also unpickle objects and run commands.
        from kaldiio.matio import read_matrix_or_vector

        return np.asarray(read_matrix_or_vector(self)) if self._file.peek(1)[:1] == b"\0" else self._text()

    def read(self, size: int) -> bytes:
        self._spend(size)
        if len(data := self._file.read(size)) != size:
            raise EOFError
        return data

    def _text(self) -> Floats:
        """A vector is one line in brackets. A matrix has a line for each row, below its opening bracket."""
        lines: list[bytes] = []
        while not (lines and lines[-1].endswith(b"]")):
            line = self._file.readline(self._left + 1)
            self._spend(len(line))
            lines.append(line.strip())
            if not (line and lines[0].startswith(b"[")):
                raise EOFError
        rows = np.array([row for line in lines if (row := line.strip(b"[]").split())], np.float32)
        return rows.reshape(-1) if len(lines) == 1 else rows

    def _spend(self, size: int) -> None:
        self._left -= size
        if size < 0:
            raise ValueError("a size is negative")
        if self._left < 0:
            raise too_large(self._path, f"{MAX_ENTRY_MB} MB for one vector", "Give embeddings, or write it again.")
