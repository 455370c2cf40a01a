"""The one cache: results kept on disk under a key made of content and settings."""

import hashlib
import math
import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TypeVar

import platformdirs

from crossvoice.errors import CrossvoiceError
from crossvoice.runtime.files import PARTIAL_PREFIX, replacing
from crossvoice.runtime.packing import DamagedError, pack, unpack
from crossvoice.runtime.progress import note

T = TypeVar("T")

DEFAULT_GIGABYTES = 50

_SWEEPS_TO_FILL = 100  # the cache is measured this often, on average, while as much as its limit is written
_SWEPT_TO = 0.9  # of the limit
_ENTRY_NAME = re.compile(rf"[0-9a-f]{{62}}|{re.escape(PARTIAL_PREFIX)}[0-9a-f]+")


@dataclass(frozen=True)
class Cache:
    """Features, transcripts and costly steps of training, kept on disk. It has a `size`, and `clear` empties it.

    >>> cv.the_cache().size() > 0
    True
    """

    folder: Path
    limit: int  # bytes

    def get(self, key: str, kind: type[T], compute: Callable[[], T]) -> T:
        """The record stored under `key`. If it is missing or damaged, it is computed and stored."""
        digest = hashlib.sha256(key.encode()).hexdigest()
        path = self.folder / digest[:2] / digest[2:]
        with suppress(OSError, DamagedError):
            record = unpack(path.read_bytes(), kind)
            with suppress(OSError):
                os.utime(path)  # marks it as lately used
            return record
        record = compute()
        content = pack(record)
        self._store(path, content)
        # The digest serves as a random number, so that processes share the sweeping without keeping a count.
        if int(digest[-8:], 16) / 2**32 < _SWEEPS_TO_FILL * len(content) / self.limit:
            self._sweep()
        return record

    def size(self) -> int:
        """The bytes that its entries take."""
        return sum(size for _, size, _ in self._entries())

    def clear(self) -> None:
        """Remove every entry."""
        for _, _, path in self._entries():
            self._remove(path)

    def _store(self, path: Path, content: bytes) -> None:
        try:
            for folder in (self.folder, path.parent):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # features and words give a voice away
        except OSError as error:
            raise CrossvoiceError(
                f"Cannot make the cache in {self.folder}: {error.strerror}. Set CROSSVOICE_CACHE to another folder."
            ) from error
        with replacing(path, durable=False, private=True) as partial:
            partial.write_bytes(content)

    def _sweep(self) -> None:
        """If the cache is over its limit, drop what has gone unused longest."""
        entries = sorted((entry for entry in self._entries() if not _is_being_written(entry)), reverse=True)
        size = sum(size for _, size, _ in entries)
        if size > self.limit:
            _remark_on_limit(self.limit)
            while size > _SWEPT_TO * self.limit:
                _, freed, path = entries.pop()
                self._remove(path)
                size -= freed

    def _entries(self) -> Iterator[tuple[float, int, Path]]:
        """The time of last use, the size and the path of each entry."""
        for path in self.folder.glob("[0-9a-f][0-9a-f]/*"):
            if _ENTRY_NAME.fullmatch(path.name):
                with suppress(FileNotFoundError):
                    status = path.stat()
                    yield status.st_mtime, status.st_size, path

    def _remove(self, path: Path) -> None:
        try:
            path.unlink(missing_ok=True)
        except OSError as error:
            raise CrossvoiceError(f"Cannot remove {path} from the cache: {error.strerror}.") from error


lent_cache: ContextVar[Cache | None] = ContextVar("lent_cache", default=None)  # to a worker, by its client


def the_cache() -> Cache:
    """The cache, under `CROSSVOICE_CACHE` or the user's cache folder, and limited to `CROSSVOICE_CACHE_GB` gigabytes.

    Raises `CrossvoiceError` if that limit is not a number above 0.

    >>> cv.the_cache().limit
    50000000000
    """
    return lent_cache.get() or _configured(os.environ.get("CROSSVOICE_CACHE"), os.environ.get("CROSSVOICE_CACHE_GB"))


def cached(key: str, kind: type[T], compute: Callable[[], T]) -> T:
    """`Cache.get` on the user's cache."""
    return the_cache().get(key, kind, compute)


def _configured(folder: str | None, gigabytes: str | None) -> Cache:
    with suppress(ValueError):
        if 1 <= (limit := float(gigabytes or DEFAULT_GIGABYTES) * 1e9) < math.inf:
            return Cache(Path(folder or platformdirs.user_cache_dir("crossvoice")).absolute() / "entries", int(limit))
    raise CrossvoiceError(f"CROSSVOICE_CACHE_GB is {gigabytes!r}. Set it to a number above 0, such as 50.")


def _is_being_written(entry: tuple[float, int, Path]) -> bool:
    """Whether an entry is a recent partial file. One that is an hour old was left by a process that was killed."""
    used, _, path = entry
    return path.name.startswith(".") and time.time() - used < 3600


@cache
def _remark_on_limit(limit: int) -> None:
    note(f"The cache is at its limit of {limit / 1e9:g} GB. If work is slow, raise CROSSVOICE_CACHE_GB.")
