"""Enrolling, verifying and identifying speakers."""

import sqlite3
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from crossvoice.answers.comparison import Comparison, Side, odd_ones, side_of, weigh
from crossvoice.answers.decision import DEFAULT_POINT, OperatingPoint
from crossvoice.answers.hearing import Clip, Clips, hear, several
from crossvoice.answers.identification import Identification, identify
from crossvoice.corpus.limits import too_large
from crossvoice.corpus.names import normal_name
from crossvoice.corpus.text import some_of
from crossvoice.errors import CrossvoiceError
from crossvoice.gallery.repeats import was_enrolled
from crossvoice.gallery.store import default_path, is_unstarted, rows, transaction
from crossvoice.model.file import ModelOrPath, model_from_bytes, model_of, model_to_bytes
from crossvoice.model.model import Model, Probe, Voiceprint
from crossvoice.runtime.outputs import check_outputs, writing
from crossvoice.runtime.packing import DamagedError, pack, unpack
from crossvoice.runtime.parallel import batches
from crossvoice.runtime.progress import note

MAX_IMPORT_GB = 8  # an import holds all its probes in memory

_BATCH = 2048

Recordings = Mapping[str, Mapping[str, Probe]]  # speaker -> the audio's fingerprint -> probe


@dataclass(frozen=True)
class Enrolled:
    """A speaker after enrolment."""

    speaker: str
    speech: Side  # all that the gallery now has of them
    warnings: tuple[str, ...]


class Gallery:
    """A gallery file. Every call is one transaction, so processes and threads may share it.

    The first enrolment makes the file, with a copy of `model` (by default the built-in one).
    """

    def __init__(self, path: Path | str | None = None, *, model: ModelOrPath = None) -> None:
        self.path = default_path() if path is None else Path(path)
        self._given = None if model is None else model_of(model)
        self._model: Model | None = None

    @property
    def model(self) -> Model:
        """The gallery's own model, or the one that it will start with."""
        if self._model is None:
            if is_unstarted(self.path):
                return model_of(self._given)
            with transaction(self.path) as db:
                model = self._given or model_from_bytes(
                    _blob(db, "SELECT file FROM model"), f"The model in {self.path}"
                )
                self._check_model(db, model)
            self._model = model
        return self._model

    def enroll(self, name: str, recordings: Clips) -> Enrolled:
        """Add recordings to a speaker, who may be new. Earlier ones are kept; a repeated one counts once."""
        name, model = _typed(name), self.model
        heard = hear(model, several(recordings))
        warnings = [warning for each in heard for warning in each.warnings]
        probes = {each.source.fingerprint(): each.probe for each in heard}
        with transaction(self.path, create=True) as db:
            self._check_model(db, model)
            (name,) = _spelled(db, [name])
            warnings += odd_ones(model, heard, list(_probes(db, name).values()))
            self._add(db, model, {name: probes})
            return Enrolled(name, side_of(model, list(_probes(db, name).values())), tuple(warnings))

    def add_probes(self, recordings: Recordings) -> None:
        """Enrol many speakers at once, from probes that this gallery's model made."""
        model = self.model
        with transaction(self.path, create=True) as db:
            self._add(db, model, _by_speaker(db, recordings))

    def verify(self, name: str, recording: Clip, *, at: OperatingPoint = DEFAULT_POINT) -> Comparison:
        """Weigh whether the recording is of this speaker."""
        with transaction(self.path) as db:
            (name,) = self._known(db, [name])
            stored = _blob(db, "SELECT voiceprint FROM speakers WHERE name = ?", name)
            voiceprint, enrolled = unpack(stored, Voiceprint), _probes(db, name)
        (heard,) = hear(self.model, [recording])
        warnings = heard.warnings
        if was_enrolled(heard, enrolled):
            warnings.append(
                f"{heard.source.name} comes from the very recording that {name!r} was enrolled from, "
                "which makes the evidence far too strong."
            )
        return weigh(self.model, voiceprint, list(enrolled.values()), heard.probe, at, warnings)

    def identify(self, recording: Clip, *, at: OperatingPoint = DEFAULT_POINT, top: int = 5) -> Identification:
        """The enrolled speaker in the recording, or nobody. The operating point is that of the whole search."""
        model = self.model
        (heard,) = hear(model, [recording])  # before the transaction, as no writer can commit while it lasts
        with transaction(self.path) as db:
            stored = rows(db, tuple[str, bytes], "SELECT name, voiceprint FROM speakers")
            pages = iter(lambda: {name: unpack(each, Voiceprint) for name, each in islice(stored, _BATCH)}, {})
            return identify(model, pages, heard, at, top)

    def speakers(self) -> dict[str, Side]:
        """What is held of each speaker, by name."""
        query = """SELECT speaker, group_concat(condition, char(0x1f)), sum(seconds), count(*)
                   FROM recordings GROUP BY speaker ORDER BY speaker"""
        with transaction(self.path) as db:
            return {
                name: Side("+".join(sorted(set(conditions.split("\x1f")))), seconds, count)
                for name, conditions, seconds, count in rows(db, tuple[str, str, float, int], query)
            }

    def remove(self, *names: str) -> None:
        """Erase speakers: the bytes that held their names and voices are overwritten."""
        with transaction(self.path, write=True) as db:
            db.executemany("DELETE FROM speakers WHERE name = ?", [[name] for name in self._known(db, names)])

    def export(self, path: Path | str, *names: str, overwrite: bool = False) -> list[str]:
        """Copy these speakers, or all, into a new gallery file with the model. Return their names."""
        if Path(path).is_file() and not overwrite:  # even an earlier export may be the last copy of its voices
            raise CrossvoiceError(
                f"{path} exists, and an export never overwrites unasked. Give another name, or pass `overwrite=True`."
            )
        check_outputs("gallery", [Path(path)], [self.path], overwrite=overwrite)
        recordings = self._recordings(names)
        with writing("gallery", Path(path), overwrite=overwrite) as partial:
            Gallery(partial, model=self.model).add_probes(recordings)
        return list(recordings)

    def import_from(self, path: Path | str, *, merge: bool = False) -> list[str]:
        """Add the speakers of another gallery that has the same model. Return their names.

        A name that is here already, with no recording in common, may be another person: it needs `merge`.
        """
        other = Gallery(path)
        if other.path.is_file() and other.path.stat().st_size > MAX_IMPORT_GB * 10**9:
            raise too_large(other.path, f"{MAX_IMPORT_GB} GB for an import", "Export its speakers in smaller groups.")
        recordings, model = other._recordings(()), other.model
        with transaction(self.path, create=True) as db:
            self._check_model(db, model)
            recordings = _by_speaker(db, recordings)
            held = {name: _probes(db, name) for name in recordings}
            clashes = [name for name, probes in held.items() if probes and not probes.keys() & recordings[name].keys()]
            if clashes and not merge:
                raise CrossvoiceError(
                    f"{self.path} already has {some_of(clashes)}, from other recordings. If they are the same "
                    "people, pass `merge=True`. Nothing was imported."
                )
            self._add(db, model, recordings)
        return list(recordings)

    def _add(self, db: sqlite3.Connection, model: Model, recordings: Recordings) -> None:
        """Store the probes, and make each speaker's voiceprint afresh from all of theirs."""
        self._check_model(db, model)
        if not db.execute("SELECT 1 FROM model").fetchone():
            _ = model.calibrated
            db.execute("INSERT INTO model VALUES (?, ?)", [model.id, self._storable(db, model)])
        elif model is self._given:  # the same voiceprints, perhaps under a new calibration
            changed = db.execute("UPDATE model SET file = ?1 WHERE file != ?1", [self._storable(db, model)]).rowcount
            if changed:
                note(f"{self.path} now uses the calibration of the model given, for every speaker in it.")
        for names in batches(list(recordings), _BATCH):
            groups = [list({**_probes(db, name), **recordings[name]}.values()) for name in names]
            if empty := [name for name, group in zip(names, groups, strict=True) if not group]:
                raise CrossvoiceError(f"There is no recording of {some_of(empty)}. Enrol them again, or remove them.")
            # A gallery's names are not the training corpus's, so nobody is left out of a cohort.
            voiceprints = model.enrol(groups, [None] * len(names))
            db.executemany(
                "INSERT INTO speakers VALUES (?1, ?2) ON CONFLICT DO UPDATE SET voiceprint = ?2",
                zip(names, map(pack, voiceprints), strict=True),
            )
            db.executemany(
                "INSERT OR REPLACE INTO recordings VALUES (?, ?, ?, ?, ?)",
                (
                    (name, fingerprint, model.condition_of(probe), probe.seconds, pack(probe))
                    for name in names
                    for fingerprint, probe in recordings[name].items()
                ),
            )

    def _storable(self, db: sqlite3.Connection, model: Model) -> bytes:
        file, limit = model_to_bytes(model), db.getlimit(sqlite3.SQLITE_LIMIT_LENGTH)
        if len(file) > limit:
            raise CrossvoiceError(
                f"{model.name} takes {len(file) / 1e9:.1f} GB, and {self.path} can hold a model of {limit / 1e9:g} GB. "
                "Train it with fewer impostors or a smaller cohort."
            )
        return file

    def _recordings(self, names: Sequence[str]) -> Recordings:
        with transaction(self.path) as db:
            chosen = self._known(db, names) or [name for (name,) in rows(db, tuple[str], "SELECT name FROM speakers")]
            return {name: _probes(db, name) for name in chosen}

    def _known(self, db: sqlite3.Connection, names: Iterable[str]) -> list[str]:
        wanted = _spelled(db, names)
        if missing := [name for name in wanted if not _holds(db, name)]:
            raise CrossvoiceError(
                f"{self.path} has no speaker {some_of(missing)}. List its speakers to see their names."
            )
        return wanted

    def _check_model(self, db: sqlite3.Connection, model: Model) -> None:
        if db.execute("SELECT 1 FROM model WHERE id != ?", [model.id]).fetchone():
            raise CrossvoiceError(
                f"The voiceprints in {self.path} were made by another model than {model.name} ({model.id[:12]}), "
                "and the two cannot be mixed. Use the gallery's own model, or start another gallery."
            )


def _probes(db: sqlite3.Connection, name: str) -> dict[str, Probe]:
    query = "SELECT fingerprint, probe FROM recordings WHERE speaker = ? ORDER BY fingerprint"
    return {fingerprint: unpack(probe, Probe) for fingerprint, probe in rows(db, tuple[str, bytes], query, name)}


def _blob(db: sqlite3.Connection, query: str, *values: str) -> bytes:
    for (blob,) in rows(db, tuple[bytes], query, *values):
        return blob
    raise DamagedError("a row is missing")


def _holds(db: sqlite3.Connection, name: str) -> bool:
    return db.execute("SELECT 1 FROM speakers WHERE name = ?", [name]).fetchone() is not None


def _spelled(db: sqlite3.Connection, names: Iterable[str]) -> list[str]:
    """Each name as the gallery has it, which may be with odd spaces, or as the gallery would store it."""
    spelled = [name if _holds(db, name) else normal_name(name) for name in map(_typed, names)]
    if not (absent := {name for name in spelled if not _holds(db, name)}):
        return spelled
    odd = rows(db, tuple[str], "SELECT name FROM speakers WHERE name GLOB '*  *' OR name GLOB '*[^ -~]*'")
    stored = {normal: name for (name,) in odd if (normal := normal_name(name)) in absent}
    return [stored.get(name, name) for name in spelled]


def _by_speaker(db: sqlite3.Connection, recordings: Recordings) -> Recordings:
    """With the recordings under all spellings of a name put together."""
    joined: dict[str, dict[str, Probe]] = {}
    for name, probes in zip(_spelled(db, recordings), recordings.values(), strict=True):
        joined.setdefault(name, {}).update(probes)
    return joined


def _typed(name: str) -> str:
    """A name that can be a speaker's, with its spaces as they were typed."""
    if (
        not isinstance(name, str)
        or not normal_name(name)
        or any(unicodedata.category(each) in ("Cc", "Cs") for each in name)
    ):
        raise CrossvoiceError(f"{name!r} cannot be a speaker's name. Give one line of text.")
    return unicodedata.normalize("NFC", name.strip())
