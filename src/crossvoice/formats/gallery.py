"""The gallery file: SQLite, with a copy of the model, a probe for each recording and a voiceprint for each speaker."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar, get_args

from crossvoice.errors import CrossvoiceError
from crossvoice.formats.migrations import FORMAT_VERSION, check_version, migrated
from crossvoice.formats.model import model_from_bytes, model_to_bytes
from crossvoice.model.model import Model, Probe, Voiceprint
from crossvoice.runtime.packing import DamagedError, pack, unpack

T = TypeVar("T")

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


@dataclass
class GalleryFile:
    """A gallery within one transaction. Records of an older format are migrated as they are read."""

    path: Path
    _db: sqlite3.Connection
    _version: int

    def model_id(self) -> str | None:
        """The id of the gallery's model, or None until one is put in."""
        return next((id for (id,) in self._rows(tuple[str], "SELECT id FROM model")), None)

    def model(self) -> Model:
        """The gallery's copy of its model."""
        return model_from_bytes(self._blob("SELECT file FROM model"), f"The model in {self.path}", self.path)

    def model_stamp(self) -> bytes:
        """The start of the model's file, which holds its checksum and so shows cheaply that it was replaced."""
        for (row,) in self._rows(tuple[int], "SELECT rowid FROM model"):
            with self._db.blobopen("model", "file", row, readonly=True) as blob:
                return blob.read(128)
        raise DamagedError("a row is missing")

    def put_model(self, model: Model) -> bool:
        """Store the model, in place of any with its id. Return whether that one was different."""
        file, limit = model_to_bytes(model), self._db.getlimit(sqlite3.SQLITE_LIMIT_LENGTH)
        if len(file) > limit:
            raise CrossvoiceError(
                f"{model.name} takes {len(file) / 1e9:.1f} GB, and {self.path} can hold a model of {limit / 1e9:g} GB. "
                "Train it with fewer impostors or a smaller cohort."
            )
        if self.model_id() is None:
            self._db.execute("INSERT INTO model VALUES (?, ?)", [model.id, file])
            return False
        return self._db.execute("UPDATE model SET file = ?1 WHERE file != ?1", [file]).rowcount > 0

    def holds(self, name: str) -> bool:
        """Whether a speaker has exactly this name."""
        return self._db.execute("SELECT 1 FROM speakers WHERE name = ?", [name]).fetchone() is not None

    def names(self) -> list[str]:
        """The names of all speakers."""
        return [name for (name,) in self._rows(tuple[str], "SELECT name FROM speakers")]

    def odd_names(self) -> list[str]:
        """The names with a doubled space or a character beyond ASCII, which may have other spellings."""
        query = "SELECT name FROM speakers WHERE name GLOB '*  *' OR name GLOB '*[^ -~]*'"
        return [name for (name,) in self._rows(tuple[str], query)]

    def summaries(self) -> Iterator[tuple[str, set[str], float, int]]:
        """Each speaker's name, conditions, seconds of speech and number of recordings, in order of name."""
        query = """SELECT speaker, group_concat(condition, char(0x1f)), sum(seconds), count(*)
                   FROM recordings GROUP BY speaker ORDER BY speaker"""
        for name, conditions, seconds, count in self._rows(tuple[str, str, float, int], query):
            yield name, set(conditions.split("\x1f")), seconds, count

    def probes(self, name: str) -> dict[str, Probe]:
        """A speaker's recordings, by the fingerprint of their audio."""
        query = "SELECT fingerprint, probe FROM recordings WHERE speaker = ? ORDER BY fingerprint"
        return self._records(Probe, self._rows(tuple[str, bytes], query, name))

    def voiceprint(self, name: str) -> Voiceprint:
        """The voiceprint of a speaker who is in the gallery."""
        blob = self._blob("SELECT voiceprint FROM speakers WHERE name = ?", name)
        return self._records(Voiceprint, [(name, blob)])[name]

    def voiceprints(self, page_size: int) -> Iterator[dict[str, Voiceprint]]:
        """Every voiceprint by name, a page at a time."""
        rows = self._rows(tuple[str, bytes], "SELECT name, voiceprint FROM speakers")
        return iter(lambda: self._records(Voiceprint, islice(rows, page_size)), {})

    def put_speaker(self, name: str, voiceprint: Voiceprint, probes: Mapping[str, Probe], model: Model) -> None:
        """Replace a speaker's voiceprint, and add to their recordings."""
        query = "INSERT INTO speakers VALUES (?1, ?2) ON CONFLICT DO UPDATE SET voiceprint = ?2"
        self._db.execute(query, [name, pack(voiceprint)])
        for fingerprint, probe in probes.items():
            row = name, fingerprint, model.condition_of(probe), probe.seconds, pack(probe)
            self._db.execute("INSERT OR REPLACE INTO recordings VALUES (?, ?, ?, ?, ?)", row)

    def remove(self, names: Iterable[str]) -> None:
        """Erase these speakers with their recordings."""
        self._db.executemany("DELETE FROM speakers WHERE name = ?", [[name] for name in names])

    def migrate(self) -> None:
        """Rewrite a gallery of an older format in the present one. No voiceprint is made again."""
        if self._version == FORMAT_VERSION:
            return
        self.put_model(self.model())
        for table, column, kind in (("recordings", "probe", Probe), ("speakers", "voiceprint", Voiceprint)):
            for (row,) in self._db.execute(f"SELECT rowid FROM {table}").fetchall():
                blob = self._blob(f"SELECT {column} FROM {table} WHERE rowid = ?", row)
                self._db.execute(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", [self._migrated(blob, kind), row])
        self._db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        self._version = FORMAT_VERSION

    def _records(self, kind: type[T], rows: Iterable[tuple[str, bytes]]) -> dict[str, T]:
        if self._version != FORMAT_VERSION:
            rows = ((key, self._migrated(blob, kind)) for key, blob in rows)
        return {key: unpack(blob, kind) for key, blob in rows}

    def _migrated(self, blob: bytes, kind: type) -> bytes:
        try:
            return pack(migrated(unpack(blob, Any), kind, self._version))
        except (LookupError, TypeError, ValueError, AttributeError) as error:  # nothing has checked its shape yet
            raise DamagedError(f"a record cannot be read ({error})") from error

    def _blob(self, query: str, *values: Any) -> bytes:
        for (blob,) in self._rows(tuple[bytes], query, *values):
            return blob
        raise DamagedError("a row is missing")

    def _rows(self, kind: type[T], query: str, *values: Any) -> Iterator[T]:
        """The rows of a query, as tuples of this `kind`. SQLite lets any column hold any type."""
        types = get_args(kind)
        for row in self._db.execute(query, values):
            if tuple(map(type, row)) != types:
                raise DamagedError("a value is of the wrong type")
            yield row


@contextmanager
def transaction(path: Path, *, write: bool = False, create: bool = False) -> Iterator[GalleryFile]:
    """One consistent view of the gallery. Its changes are kept only if the block ends without an error.

    `write` is enough to remove speakers. `create`, to add them, first starts the file or migrates it.
    """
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
            file = GalleryFile(path, connection, _checked_version(connection, path, create))
            if create:
                file.migrate()
            yield file
            connection.execute("COMMIT")
    except DamagedError as error:
        raise CrossvoiceError(f"The gallery {path} is damaged: {error}. Restore it from a copy.") from error
    except (sqlite3.Error, OSError, UnicodeDecodeError) as error:  # SQLite's message may quote a damaged schema
        cause = getattr(error, "strerror", None) or error
        remedy = _REMEDIES.get(getattr(error, "sqlite_errorname", ""), "")
        raise CrossvoiceError(f"Cannot use {path} as a gallery: {cause}. Nothing was changed.{remedy}") from error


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


def _checked_version(connection: sqlite3.Connection, path: Path, create: bool) -> int:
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
        return FORMAT_VERSION
    if application != _APPLICATION_ID:
        raise CrossvoiceError(f"{path} is another program's database, not a gallery. Give another path.")
    check_version(version, path)
    _check_schema(connection)
    return int(version)


def _check_schema(connection: sqlite3.Connection) -> None:
    """Even with `trusted_schema` off, a view could run for ever, and a trigger could keep what is erased."""
    schema = connection.execute("SELECT lower(type), sql FROM sqlite_master").fetchall()
    if any(kind not in ("table", "index") for kind, _ in schema) or not set(_TABLES) <= {sql for _, sql in schema}:
        raise DamagedError("its tables were altered, or it has gained a view or a trigger")
