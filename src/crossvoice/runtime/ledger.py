"""The ledger of files that crossvoice has written, which tells it which outputs are safe to replace.

An entry is a file's size and one hash of its kind, name and content, so it gives away no voice, word or name. The
folder is left out, so that results may be moved.
"""

import hashlib
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from io import BufferedReader
from pathlib import Path

import platformdirs

from crossvoice.runtime.progress import note

MOST_ENTRIES = 1_000_000

_WAIT_SECONDS = 30  # for another writer to finish
_FAILURES = (OSError, sqlite3.Error, RuntimeError)  # the last if the user has no home


def enter(kind: str, name: str, content: Path) -> None:
    """Record the file `content`, which is about to be given this name. The oldest entries make room."""
    with content.open("rb") as file:
        entry = content.stat().st_size, _digest(kind, name, file)
    for _ in range(2):  # the first attempt clears away a damaged ledger
        with suppress(*_FAILURES), _ledger() as db, db:
            newest = db.execute("INSERT OR REPLACE INTO written VALUES (?, ?)", entry).lastrowid
            db.execute("DELETE FROM written WHERE rowid <= ? - ?", [newest, MOST_ENTRIES])
            return
    _remark_on_failure()


def is_entered(kind: str, path: Path) -> bool:
    """Whether crossvoice wrote these very bytes, under this name and as this kind of output."""
    with suppress(*_FAILURES), _ledger() as db, path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        if db.execute("SELECT 1 FROM written WHERE size = ? LIMIT 1", [size]).fetchall():  # spares reading most others
            entry = size, _digest(kind, path.name, file)
            return bool(db.execute("SELECT 1 FROM written WHERE size = ? AND digest = ?", entry).fetchall())
    return False


def _digest(kind: str, name: str, file: BufferedReader) -> bytes:
    return hashlib.file_digest(file, lambda: hashlib.sha256(os.fsencode(f"{kind}/{name}/"))).digest()[:16]


@contextmanager
def _ledger() -> Iterator[sqlite3.Connection]:
    path = Path(os.environ.get("CROSSVOICE_STATE") or platformdirs.user_state_dir("crossvoice"), "crossvoice-ledger.db")
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path.absolute(), timeout=_WAIT_SECONDS)) as db:
            db.execute("PRAGMA synchronous = OFF")  # a lost entry can cause a refusal, and never a loss
            db.execute("CREATE TABLE IF NOT EXISTS written (size INTEGER, digest BLOB, UNIQUE (size, digest))")
            yield db
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorname in ("SQLITE_CORRUPT", "SQLITE_NOTADB"):
            path.unlink(missing_ok=True)
        raise


@cache
def _remark_on_failure() -> None:
    note(
        "The record of outputs cannot be kept, so a later run will not replace these unasked. "
        "Set CROSSVOICE_STATE to a folder that you may write to."
    )
