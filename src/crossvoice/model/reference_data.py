"""What a model records of the speech that it was calibrated on, so that a report can say what was validated."""

import hashlib
from collections.abc import Iterable
from itertools import combinations
from operator import attrgetter

import msgspec

from crossvoice.calibration.calibrator import Calibrator
from crossvoice.corpus.recording import Corpus
from crossvoice.frontend.training_set import TrainingSet
from crossvoice.runtime.grouping import grouped
from crossvoice.runtime.parallel import parallel_map
from crossvoice.runtime.records import Record

_DIGITS = 16


class ReferenceData(Record, frozen=True):
    """The usable recordings of a calibration corpus."""

    sha256: str  # of their audio and labels, whatever their order, names and folders
    recordings: int
    simulated: bool  # whether any is marked as simulated
    is_training_corpus: bool  # if not, it was given to `calibrate_model`
    # The speakers who can give a same-speaker trial with no, one and two narrow-band sides. None for stored vectors.
    speakers_by_narrow_sides: tuple[int, ...] | None
    speakers_in_training: int = 0  # of a corpus given to `calibrate_model`, by their names
    fingerprints: tuple[str, ...] = ()  # the first digits of each recording's, for such a corpus

    def holds(self, fingerprints: Iterable[str]) -> bool:
        """Whether any of these is the fingerprint of one of the recordings."""
        return not {fingerprint[:_DIGITS] for fingerprint in fingerprints}.isdisjoint(self.fingerprints)


def reference_data(
    corpus: Corpus,
    data: TrainingSet,
    calibrator: Calibrator,
    *,
    is_training_corpus: bool,
    speakers_in_training: int = 0,
) -> ReferenceData:
    """Describe `data`, the usable part of `corpus`, on which `calibrator` was fitted."""
    fingerprints = list(parallel_map(lambda example: example.source.fingerprint(), data.examples))
    return ReferenceData(
        sha256=_sha256(data, fingerprints),
        recordings=len(data.examples),
        simulated=any("simulated" in recording.labels for recording in corpus),
        is_training_corpus=is_training_corpus,
        speakers_by_narrow_sides=None if data.stored_vectors else _by_narrow_sides(data, calibrator.across_sessions),
        speakers_in_training=speakers_in_training,
        fingerprints=() if is_training_corpus else tuple(sorted(fingerprint[:_DIGITS] for fingerprint in fingerprints)),
    )


def _sha256(data: TrainingSet, fingerprints: list[str]) -> str:
    """A take goes by its first fingerprint, as its name is by default a path."""
    rows = []
    for take in grouped(zip(fingerprints, data.examples, strict=True), lambda row: (row[1].speaker, row[1].take)):
        first = min(fingerprint for fingerprint, _ in take)
        for fingerprint, example in take:
            labels = example.speaker, example.session, example.stratum, data.conditions[example.condition]
            rows.append(msgspec.json.encode((fingerprint, first, *labels, example.wording)))
    return hashlib.sha256(b"\n".join(sorted(rows))).hexdigest()


def _by_narrow_sides(data: TrainingSet, across_sessions: bool) -> tuple[int, ...]:
    occasion_of, counts = attrgetter("session" if across_sessions else "take"), [0, 0, 0]
    for voice in grouped(data.examples, attrgetter("speaker")):
        # Two occasions in each bandwidth show every kind of pair that more would.
        heard = [
            (narrow, occasion)
            for narrow in (False, True)
            for occasion in list({occasion_of(example) for example in voice if example.narrow_band == narrow} - {None})[
                :2
            ]
        ]
        for sides in {one[0] + other[0] for one, other in combinations(heard, 2) if one[1] != other[1]}:
            counts[sides] += 1
    return tuple(counts)
