"""Enrolling, verifying and identifying speakers."""

import os
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from crossvoice.calibration.decision import DEFAULT_POINT, OperatingPoint
from crossvoice.corpus.limits import too_large
from crossvoice.corpus.names import normal_name
from crossvoice.corpus.text import some_of
from crossvoice.errors import CrossvoiceError
from crossvoice.formats.gallery import GalleryFile, is_unstarted, transaction
from crossvoice.formats.model import ModelOrPath, model_of
from crossvoice.model.identity import ModelIdentity
from crossvoice.model.model import Model, Probe
from crossvoice.model.repeats import is_repeat
from crossvoice.runtime.outputs import check_outputs, writing
from crossvoice.runtime.parallel import batches
from crossvoice.runtime.progress import note
from crossvoice.verification.clips import Clip, Clips, clip_list, probe_clips
from crossvoice.verification.comparison import (
    Comparison,
    SpeechSummary,
    outlier_warnings,
    score_comparison,
    summarise_speech,
)
from crossvoice.verification.identification import Identification, identify
from crossvoice.verification.known_strangers import KnownStrangers

MAX_IMPORT_GB = 8  # an import holds all its probes in memory

_BATCH = 2048

Recordings = Mapping[str, Mapping[str, Probe]]  # speaker -> the audio's fingerprint -> probe


@dataclass(frozen=True)
class Enrolled:
    """A speaker after enrolment.

    >>> cv.Gallery("voices.db").enroll("ana", "ana-1.opus").speech.recordings
    1
    """

    speaker: str
    speech: SpeechSummary  # all that the gallery now has of them
    warnings: tuple[str, ...]
    model: ModelIdentity


class Gallery:
    """A file of enrolled speakers.

    It can `enroll`, `verify`, `identify`, list its `speakers`, `remove` them, `export` them and `import_from` another.
    `path` is by default `CROSSVOICE_GALLERY`, or a file in the user's data folder. The first enrolment makes the file,
    with a copy of `model`, or of your default model. Every call is one transaction, so processes and threads may
    share it. Calls raise `AudioError` for an unusable clip, and `CrossvoiceError` for an unknown name, a damaged file,
    or a model other than the gallery's.

    >>> gallery = cv.Gallery("voices.db")
    >>> enrolled = gallery.enroll("ana", "ana-1.opus")
    >>> gallery.verify("ana", "ana-2.opus").decision
    'accept'
    """

    def __init__(self, path: Path | str | None = None, *, model: ModelOrPath = None) -> None:
        self.path = _default_path() if path is None else Path(path)
        self._given = None if model is None else model_of(model)
        self._stored: tuple[bytes, Model] | None = None

    @property
    def model(self) -> Model:
        """The gallery's own model, or the one that it will start with."""
        if is_unstarted(self.path):
            return model_of(self._given)
        with transaction(self.path) as file:
            if self._given:
                self._check_model(file, self._given)
                return self._given
            stamp = file.model_stamp()  # another program may have brought a new calibration
            if (stored := self._stored) is None or stored[0] != stamp:
                stored = self._stored = stamp, file.model()
            self._check_model(file, stored[1])
            return stored[1]

    def enroll(self, name: str, recordings: Clips) -> Enrolled:
        """Add recordings to a speaker, who may be new. Earlier ones are kept; a repeated one counts once."""
        name, model = _typed(name), self.model
        clips = probe_clips(model, clip_list(recordings))
        warnings = [warning for clip in clips for warning in clip.warnings]
        probes = {clip.source.fingerprint(): clip.probe for clip in clips}
        with transaction(self.path, create=True) as file:
            self._check_model(file, model)
            (name,) = _spelled(file, [name])
            warnings += outlier_warnings(model, clips, list(file.probes(name).values()))
            self._add(file, model, {name: probes})
            return Enrolled(
                name, summarise_speech(model, list(file.probes(name).values())), tuple(warnings), model.identity
            )

    def add_probes(self, recordings: Recordings) -> None:
        """Enrol many speakers at once, from probes that this gallery's model made."""
        model = self.model
        with transaction(self.path, create=True) as file:
            self._add(file, model, _by_speaker(file, recordings))

    def verify(self, name: str, recording: Clip, *, at: OperatingPoint = DEFAULT_POINT) -> Comparison:
        """Weigh whether the recording is of this speaker. Ten or more others in the gallery can raise the threshold."""
        with transaction(self.path) as file:
            (name,) = self._known(file, [name])
            voiceprint, enrolled, strangers = file.voiceprint(name), file.probes(name), KnownStrangers.to(name, file)
        model = self.model
        (test,) = probe_clips(model, [recording])
        warnings = test.warnings
        if is_repeat(test.source, test.probe, enrolled.keys(), enrolled.values()):
            warnings.append(
                f"{test.source.name} comes from the very recording that {name!r} was enrolled from, "
                "which makes the evidence far too strong."
            )
        least = strangers.threshold(model, voiceprint, test.probe, at)
        return score_comparison(model, voiceprint, list(enrolled.values()), test.probe, at, warnings, least)

    def identify(self, recording: Clip, *, at: OperatingPoint = DEFAULT_POINT, top: int = 5) -> Identification:
        """The enrolled speaker in the recording, or nobody, and the `top` candidates. `at` is for the whole search."""
        model = self.model
        (test,) = probe_clips(model, [recording])  # before the transaction, as no writer can commit while it lasts
        with transaction(self.path) as file:
            return identify(model, file, test, at, top)

    def speakers(self) -> dict[str, SpeechSummary]:
        """What is held of each speaker, by name."""
        with transaction(self.path) as file:
            return {
                name: SpeechSummary("+".join(sorted(conditions)), seconds, count)
                for name, conditions, seconds, count in file.summaries()
            }

    def remove(self, *names: str) -> None:
        """Erase speakers: the bytes that held their names and voices are overwritten."""
        with transaction(self.path, write=True) as file:
            file.remove(self._known(file, names))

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
        with transaction(self.path, create=True) as file:
            self._check_model(file, model)
            recordings = _by_speaker(file, recordings)
            held = {name: file.probes(name) for name in recordings}
            clashes = [name for name, probes in held.items() if probes and not probes.keys() & recordings[name].keys()]
            if clashes and not merge:
                raise CrossvoiceError(
                    f"{self.path} already has {some_of(clashes)}, from other recordings. If they are the same "
                    "people, pass `merge=True`. Nothing was imported."
                )
            self._add(file, model, recordings)
        return list(recordings)

    def _add(self, file: GalleryFile, model: Model, recordings: Recordings) -> None:
        """Store the probes, and make each speaker's voiceprint afresh from all of theirs."""
        self._check_model(file, model)
        if file.model_id() is None or model is self._given:  # which may be the gallery's model, calibrated again
            _ = model.required_calibrator
            if file.put_model(model):
                note(f"{self.path} now uses the calibration of the model given, for every speaker in it.")
        for names in batches(list(recordings), _BATCH):
            groups = [list({**file.probes(name), **recordings[name]}.values()) for name in names]
            if empty := [name for name, group in zip(names, groups, strict=True) if not group]:
                raise CrossvoiceError(f"There is no recording of {some_of(empty)}. Enrol them again, or remove them.")
            # A gallery's names are not the training corpus's, so nobody is left out of a cohort.
            for name, voiceprint in zip(names, model.enrol(groups, [None] * len(names)), strict=True):
                file.put_speaker(name, voiceprint, recordings[name], model)

    def _recordings(self, names: Sequence[str]) -> Recordings:
        with transaction(self.path) as file:
            return {name: file.probes(name) for name in self._known(file, names) or file.names()}

    def _known(self, file: GalleryFile, names: Iterable[str]) -> list[str]:
        wanted = _spelled(file, names)
        if missing := [name for name in wanted if not file.holds(name)]:
            raise CrossvoiceError(
                f"{self.path} has no speaker {some_of(missing)}. List its speakers to see their names."
            )
        return wanted

    def _check_model(self, file: GalleryFile, model: Model) -> None:
        if file.model_id() not in (None, model.id):
            raise CrossvoiceError(
                f"The voiceprints in {self.path} were made by another model than {model.name} ({model.id[:12]}), "
                "and the two cannot be mixed. Use the gallery's own model, or start another gallery."
            )


def _default_path() -> Path:
    return Path(os.environ.get("CROSSVOICE_GALLERY") or platformdirs.user_data_path("crossvoice") / "gallery.db")


def _spelled(file: GalleryFile, names: Iterable[str]) -> list[str]:
    """Each name as the gallery has it, which may be with odd spaces, or as the gallery would store it."""
    spelled = [name if file.holds(name) else normal_name(name) for name in map(_typed, names)]
    if not (absent := {name for name in spelled if not file.holds(name)}):
        return spelled
    stored = {normal: name for name in file.odd_names() if (normal := normal_name(name)) in absent}
    return [stored.get(name, name) for name in spelled]


def _by_speaker(file: GalleryFile, recordings: Recordings) -> Recordings:
    """With the recordings under all spellings of a name put together."""
    joined: dict[str, dict[str, Probe]] = {}
    for name, probes in zip(_spelled(file, recordings), recordings.values(), strict=True):
        joined.setdefault(name, {}).update(probes)
    return joined


def _typed(name: str) -> str:
    """A name that can be a speaker's, with its spaces as they were typed."""
    if (
        not isinstance(name, str)
        or not normal_name(name)
        or any(unicodedata.category(character) in ("Cc", "Cs") for character in name)
    ):
        raise CrossvoiceError(f"{name!r} cannot be a speaker's name. Give one line of text.")
    return unicodedata.normalize("NFC", name.strip())
