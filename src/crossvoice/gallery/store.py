"""The gallery's file: its tables, and transactions on them."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TypeVar, get_args

import platformdirs

from crossvoice.errors import CrossvoiceError
from crossvoice.runtime.packing import DamagedError

Row = TypeVar("Row")

FORMAT_VERSION = 1

_APPLICATION_ID = int.from_bytes(b"xvox")
_WAIT_SECONDS = 120  # for another writer to finish
_REMEDIES = {
    "SQLITE_BUSY": " Try again when the other program has finished with it.",
    "SQLITE_FULL": " Free some space, and try again.",
    "SQLITE_CORRUPT": " Restore it from a copy.",
}
_TABLES = (  # their very text is part of the format
    "CREATE TABLE model (id TEXT NOT NULL, file BLOB NOT NULL)",
    "CREATE TABLE speakers (name TEXT PRIMARY KEY, voiceprint BLOB NOT NULL)",
    """CREATE TABLE recordings (
        speaker TEXT NOT NULL REFERENCES speakers ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED,
        fingerprint TEXT NOT NULL,
        condition TEXT NOT NULL,
        seconds REAL NOT NULL,
        probe BLOB NOT NULL,
        PRIMARY KEY (speaker, fingerprint))""",
)


def default_path() -> Path:
    return Path(os.environ.get("CROSSVOICE_GALLERY") or platformdirs.user_data_path("crossvoice") / "gallery.db")


@contextmanager
def transaction(path: Path, *, write: bool = False, create: bool = False) -> Iterator[sqlite3.Connection]:
    """One consistent view of the gallery. Its changes are kept only if the block ends without an error."""
    try:
        if create and not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileExistsError):  # to open and close it again would drop this process's locks on it
                path.touch(mode=0o600, exist_ok=False)
        if not path.is_file():
            raise _no_gallery(path)
        with closing(sqlite3.connect(path.absolute(), timeout=_WAIT_SECONDS, isolation_level=None)) as connection:
            # Deleted rows are overwritten, and the rollback journal, unlike a write-ahead log, is gone on commit.
            for setting in ("secure_delete = ON", "foreign_keys = ON", "trusted_schema = OFF", "cell_size_check = ON"):
                connection.execute(f"PRAGMA {setting}")
            connection.execute("BEGIN IMMEDIATE" if write or create else "BEGIN")
            _check_format(connection, path, create)
            yield connection
            connection.execute("COMMIT")
    except DamagedError as error:
        raise CrossvoiceError(f"The gallery {path} is damaged: {error}. Restore it from a copy.") from error
    except (sqlite3.Error, OSError, UnicodeDecodeError) as error:  # SQLite's message may quote a damaged schema
        cause = getattr(error, "strerror", None) or error
        remedy = _REMEDIES.get(getattr(error, "sqlite_errorname", ""), "")
        raise CrossvoiceError(f"Cannot use {path} as a gallery: {cause}. Nothing was changed.{remedy}") from error


def rows(db: sqlite3.Connection, kind: type[Row], query: str, *values: str) -> Iterator[Row]:
    """The rows of a query, as tuples of this `kind`. SQLite lets any column hold any type."""
    types = get_args(kind)
    for row in db.execute(query, values):
        if tuple(map(type, row)) != types:
            raise DamagedError("a value is of the wrong type")
        yield row


def is_unstarted(path: Path) -> bool:
    """Whether there is no gallery here yet. A first enrolment that was killed may have left an empty file."""
    try:
        with transaction(path):
            return False
    except _NoGalleryError:
        return True


class _NoGalleryError(CrossvoiceError):
    pass


def _no_gallery(path: Path) -> CrossvoiceError:
    return _NoGalleryError(f"There is no gallery at {path}. Enrol a speaker to start one.")


def _check_format(connection: sqlite3.Connection, path: Path, create: bool) -> None:
    query = "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
    application, version, tables = connection.execute(query).fetchone()
    if not (application or tables):
        if not create:
            raise _no_gallery(path)
        path.chmod(0o600)
        for statement in (
            *_TABLES,
            f"PRAGMA application_id = {_APPLICATION_ID}",
            f"PRAGMA user_version = {FORMAT_VERSION}",
        ):
            connection.execute(statement)
    elif application != _APPLICATION_ID:
        raise CrossvoiceError(f"{path} is another program's database, not a gallery. Give another path.")
    elif version > FORMAT_VERSION:
        raise CrossvoiceError(f"{path} has format {version}, from a newer crossvoice. Upgrade to read it.")
    else:
        _check_schema(connection)


def _check_schema(connection: sqlite3.Connection) -> None:
    """Even with `trusted_schema` off, a view could run for ever, and a trigger could keep what is erased."""
    schema = connection.execute("SELECT lower(type), sql FROM sqlite_master").fetchall()
    if any(kind not in ("table", "index") for kind, _ in schema) or not set(_TABLES) <= {sql for _, sql in schema}:
        raise DamagedError("its tables were altered, or it has gained a view or a trigger")
