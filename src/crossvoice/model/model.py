"""The trained model: recordings in, probes and voiceprints between, likelihood ratios out."""

import hashlib
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from crossvoice.arrays import Floats
from crossvoice.calibration.adaptation import Correction, expected_llrs
from crossvoice.calibration.calibrator import Calibrator
from crossvoice.calibration.decision import OperatingPoint, thresholds
from crossvoice.calibration.evidence import CalibratedScores
from crossvoice.calibration.regression import Regression
from crossvoice.calibration.transform import SideInformation
from crossvoice.conditions.quality import POOR_FIT, Familiarity, Quality, quality_measures
from crossvoice.corpus.names import normal_name
from crossvoice.corpus.recording import Corpus
from crossvoice.corpus.vectors import StoredVector, origin_of
from crossvoice.errors import CrossvoiceError
from crossvoice.frontend.extraction import Utterance
from crossvoice.frontend.front_ends import FrontEnd
from crossvoice.model.identity import ModelIdentity, Origin
from crossvoice.model.normalised_system import Enrolment, NormalisedSystem
from crossvoice.model.reference_data import ReferenceData
from crossvoice.runtime.forks import forks_wait
from crossvoice.runtime.packing import pack
from crossvoice.runtime.records import Record
from crossvoice.systems.catalogue import AnyProbe
from crossvoice.systems.embedding.embedders import Embedder
from crossvoice.systems.embedding.system import VectorSystem
from crossvoice.vad.speech import VAD_VERSION


class TrainingSummary(Record, frozen=True):
    """What a model was made from."""

    corpus: str
    calibration_corpus: str
    recipe: dict[str, Any]
    speakers: tuple[str, ...]  # of the training and the cohort corpus
    recordings: tuple[int, ...]  # in each condition
    speech_seconds: float
    typical_seconds: float  # assumed of a stored vector that does not say
    simulated: bool
    unlinked: tuple[tuple[str, str], ...]  # pairs of conditions that share no speaker, and so use condition means
    reference: ReferenceData | None = None  # of the calibration corpus; None if that was not recorded


class Probe(Record, frozen=True):
    """One recording, ready to be tested or enrolled."""

    model_id: str
    parts: tuple[AnyProbe, ...]  # one for each system
    conditions: Floats  # [conditions] probabilities
    quality: Quality
    narrow_band: bool

    @property
    def seconds(self) -> float:
        """The length of its speech."""
        return self.quality.seconds

    @property
    def qualities(self) -> tuple[Quality]:
        """Its one recording's, as a voiceprint has them."""
        return (self.quality,)


class Voiceprint(Record, frozen=True, array_like=True):
    """A speaker, from one or more recordings. It is stored without field names, as a search reads very many."""

    model_id: str
    parts: tuple[Enrolment, ...]
    conditions: Floats  # [conditions] shares of the speech
    qualities: tuple[Quality, ...]  # one for each recording

    @property
    def seconds(self) -> float:
        """The length of the speech in all its recordings."""
        return sum([quality.seconds for quality in self.qualities])


class ReferencePopulation(Record, frozen=True):
    """The strangers that a model was adapted to, and what it was before, from which another adaptation starts."""

    voiceprints: tuple[Voiceprint, ...]  # one for each member
    probes: tuple[Probe, ...]
    correction: Correction
    general: Calibrator
    familiarity: Familiarity | None


class Model(Record, frozen=True):
    """One or more fused systems with their calibration, as `train_model` and `load_model` return it. It never changes.

    Its `identity` names it and its calibration, as every answer does.

    >>> "landline" in model.conditions, model.calibrator is None
    (True, False)
    """

    id: str  # a hash of the systems: calibrating again keeps it, and so keeps voiceprints usable
    name: str  # of its systems, joined with +
    conditions: tuple[str, ...]
    condition_columns: tuple[str, ...]  # the labels that name a condition
    systems: tuple[NormalisedSystem, ...]
    familiarity: Familiarity | None  # None if it was trained on stored vectors
    calibrator: Calibrator | None  # None if it is not calibrated
    training: TrainingSummary
    vad_version: int = VAD_VERSION  # of the speech detection that it was trained with
    population: ReferencePopulation | None = None

    @cached_property
    def origin(self) -> Origin:
        """Where it was read from. The reader sets this, and neither a file nor a changed copy keeps it."""
        return Origin()

    @cached_property
    def identity(self) -> ModelIdentity:
        """Its name and id, whether it is built in or from a file, and what it was calibrated on."""
        path, built_in = self.origin.path, self.origin.built_in
        return ModelIdentity(
            name=self.name,
            id=self.id,
            built_in=built_in,
            file=str(path) if path and not built_in else None,
            calibration_id=hashlib.sha256(pack(self.calibrator)).hexdigest() if self.calibrator else None,
            calibrated_on=self.training.calibration_corpus if self.calibrator else None,
        )

    @property
    def front_ends(self) -> list[FrontEnd]:
        """The front end of each system, for `extract`."""
        return [normalised.system.front_end for normalised in self.systems]

    @property
    def block_size(self) -> int:
        """How many probes are worth scoring in one call."""
        return min(normalised.system.block_size for normalised in self.systems)

    @property
    def required_calibrator(self) -> Calibrator:
        """The calibrator, or a refusal if the model has none."""
        if self.calibrator is None:
            raise CrossvoiceError(
                "This model is not calibrated, so it has no likelihood ratios. Calibrate it on "
                "speakers with two or more recordings each. Or score trials with `raw=True`."
            )
        return self.calibrator

    @property
    def embedder(self) -> Embedder | None:
        """What makes one vector of a recording, or None unless the model is one embedding system."""
        system, *others = (normalised.trained for normalised in self.systems)
        return system.embedder if isinstance(system, VectorSystem) and not others else None

    def condition_of(self, probe: Probe) -> str:
        """The name of the condition with the highest posterior probability for this recording."""
        return self.conditions[int(probe.conditions.argmax())]

    @forks_wait()
    def probe(self, utterances: Sequence[Utterance], conditions: Sequence[int | None]) -> list[Probe]:
        """A probe for each utterance, as extracted with `front_ends`. A condition that is None is detected."""
        if not utterances:
            return []
        by_system = zip(self.systems, zip(*utterances, strict=True), strict=True)
        parts = [normalised.system.probe(observations, conditions) for normalised, observations in by_system]
        posteriors = list(np.array([[probe.conditions for probe in part] for part in parts]).mean(axis=0))
        probes = []
        for utterance, part, posterior in zip(utterances, zip(*parts, strict=True), posteriors, strict=True):
            first, word_fit = utterance[0], min(observation.word_fit for observation in utterance)
            quality = Quality(float(first.seconds), float(word_fit), first.spectral_statistics, first.crest)
            probes.append(Probe(self.id, part, posterior, quality, first.narrow_band))
        return probes

    @forks_wait()
    def probe_stored(self, vectors: Sequence[StoredVector], conditions: Sequence[int | None]) -> list[Probe]:
        """As `probe`, for recordings that were embedded already. Nothing is known of how they sound."""
        system, *others = (normalised.trained for normalised in self.systems)
        if others or not isinstance(system, VectorSystem):
            raise CrossvoiceError(f"{self.name} needs audio, and {vectors[0].name} is a vector. Give the audio.")
        probes, no_statistics = [], np.empty(0, np.float32)
        for vector, part in zip(vectors, system.probe_stored(vectors, conditions), strict=True):
            quality = Quality(float(vector.seconds or self.training.typical_seconds), 1.0, no_statistics)
            probes.append(Probe(self.id, (part,), part.conditions, quality, narrow_band=False))
        return probes

    @forks_wait()
    def enrol(self, groups: Sequence[Sequence[Probe]], speakers: Sequence[str | None]) -> list[Voiceprint]:
        """A voiceprint for each group of probes. A named speaker is kept out of their own cohort."""
        self._check_origin([probe for group in groups for probe in group])
        parts = [
            normalised.enrol([[probe.parts[i] for probe in group] for group in groups], speakers)
            for i, normalised in enumerate(self.systems)
        ]
        voiceprints = []
        for group, part in zip(groups, zip(*parts, strict=True), strict=True):
            seconds = sum(probe.seconds for probe in group)
            conditions = np.asarray(sum(probe.conditions * (probe.seconds / seconds) for probe in group))
            voiceprints.append(Voiceprint(self.id, part, conditions, tuple(probe.quality for probe in group)))
        return voiceprints

    @forks_wait()
    def raw_scores(self, voiceprints: Sequence[Voiceprint], probes: Sequence[Probe]) -> list[Floats]:
        """Each system's scores [voiceprints, probes]."""
        self._check_origin([*voiceprints, *probes])
        return [
            normalised.score([voiceprint.parts[i] for voiceprint in voiceprints], [probe.parts[i] for probe in probes])
            for i, normalised in enumerate(self.systems)
        ]

    @forks_wait()
    def score(self, voiceprints: Sequence[Voiceprint], probes: Sequence[Probe]) -> CalibratedScores:
        """Every voiceprint against every probe, with all that turns the raw scores into likelihood ratios."""
        (enrolments, of_voiceprints), (tests, of_probes) = self._sides(voiceprints), self._sides(probes)
        raw, weights = self.raw_scores(voiceprints, probes), np.outer(of_voiceprints, of_probes)
        if (population := self.population) is None:
            return CalibratedScores(self.required_calibrator, raw, enrolments, tests, weights)
        general, correction = population.general, population.correction
        to_members = self.surprises(general, correction.expected, voiceprints, population.probes)
        from_members = self.surprises(general, correction.expected, population.voiceprints, probes)
        return CalibratedScores(
            self.required_calibrator, raw, enrolments, tests, weights, *correction(to_members, from_members)
        )

    def surprises(
        self, general: Calibrator, expected: Regression, voiceprints: Sequence[Voiceprint], probes: Sequence[Probe]
    ) -> Floats:
        """[voiceprints, probes] how far a general calibration's LLRs lie above those `expected` of strangers."""
        sides = self.side_information(voiceprints), self.side_information(probes)
        return general.calibration.llrs(self.raw_scores(voiceprints, probes), *sides) - expected_llrs(expected, *sides)

    @forks_wait()
    def llrs(self, voiceprints: Sequence[Voiceprint], probes: Sequence[Probe]) -> Floats:
        """Calibrated natural-log likelihood ratios [voiceprints, probes]."""
        return self.score(voiceprints, probes).llrs()

    def thresholds(
        self, voiceprints: Sequence[Voiceprint], probes: Sequence[Probe], at: OperatingPoint, *, candidates: int = 1
    ) -> Floats:
        """The LLR that each trial must exceed to be accepted [voiceprints, probes], in a search of `candidates`."""
        sides = self.side_information(voiceprints), self.side_information(probes)
        return thresholds(at, self.required_calibrator, *sides, candidates=candidates)

    def side_information(self, records: Sequence[Voiceprint] | Sequence[Probe]) -> SideInformation:
        """The conditions, durations and quality measures that calibration takes besides the raw scores."""
        return self._sides(records)[0]

    def unfamiliar(self, probes: Iterable[Probe]) -> list[bool]:
        """Whether each recording is of a quality that the calibration corpus lacks, or its words do not fit it."""
        qualities = [probe.quality for probe in probes]
        flags = np.array([quality.word_fit < POOR_FIT for quality in qualities], bool)
        if self.calibrator:
            flags |= self.calibrator.is_poor(quality_measures(qualities, self.familiarity))
        return list(flags.tolist())

    def _sides(self, records: Sequence[Voiceprint] | Sequence[Probe]) -> tuple[SideInformation, Floats]:
        """With the share of an LLR that each record keeps. A voiceprint's recordings count by their length."""
        qualities = [quality for record in records for quality in record.qualities]
        seconds, weights = np.array([(quality.seconds, quality.word_fit) for quality in qualities], float).T
        measures = quality_measures(qualities, self.familiarity)
        if self.familiarity:
            weights *= self.familiarity.llr_weights(measures[:, -1])
        starts = np.cumsum([0, *(len(record.qualities) for record in records[:-1])])
        totals = np.add.reduceat(seconds, starts)
        means = np.add.reduceat(seconds[:, None] * np.column_stack([measures, weights]), starts) / totals[:, None]
        conditions = np.array([record.conditions for record in records], float)
        return SideInformation(conditions, totals, means[:, :-1]), means[:, -1]

    def trained_on(self, speakers: Iterable[str | None]) -> list[str]:
        """Those of these speakers whose names are in the training corpus."""
        return sorted(set(map(normal_name, self.training.speakers)).intersection(speakers))

    def check_vectors(self, corpus: Corpus) -> None:
        """Refuse stored vectors that this model cannot have made, even if their size would fit."""
        if (origin := origin_of(corpus)) is None:
            return
        if self.embedder is None:
            raise CrossvoiceError(f"{self.name} needs audio, and {corpus.name} has stored vectors. Give the audio.")
        if origin and self.embedder.origin not in ("", origin):
            raise CrossvoiceError(
                f"The vectors of {corpus.name} were made by another model or encoder. Embed it again."
            )

    def _check_origin(self, records: Sequence[Probe | Voiceprint]) -> None:
        if any(record.model_id != self.id for record in records):
            raise CrossvoiceError("A voiceprint or probe was made by another model. Make it again with this one.")
