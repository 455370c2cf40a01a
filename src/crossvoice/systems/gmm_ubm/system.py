"""GMM-UBM verification, with the model synthesis of Wu, Zheng and Xu (2006) and with feature mapping."""

from collections.abc import Sequence, Set
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from msgspec import Meta
from msgspec.structs import replace

from crossvoice.arrays import Floats
from crossvoice.backend.score_normalisation import NormalisationSettings
from crossvoice.backend.synthesis import Cohort, ConditionModels, synthesise
from crossvoice.conditions.ubms import ConditionUbms, train_condition_ubms
from crossvoice.corpus.recording import Corpus
from crossvoice.frontend.cepstra import Mfcc
from crossvoice.frontend.feature_mapping import map_features
from crossvoice.frontend.gaussianisation import Gaussianised, train_gaussianisation
from crossvoice.frontend.observation import Observation
from crossvoice.frontend.training_set import TrainingSet
from crossvoice.gmm.adaptation import mean_offsets
from crossvoice.gmm.divergence import bound_distances, monte_carlo_distances
from crossvoice.gmm.em import Ubm, UbmSettings, refine, train_ubm
from crossvoice.gmm.mixture import Mixture
from crossvoice.gmm.scoring import Frames, log_likelihood_ratios
from crossvoice.runtime.grouping import by_key
from crossvoice.runtime.parallel import parallel_map
from crossvoice.runtime.progress import note
from crossvoice.runtime.records import Record, Settings

Cepstra = Mfcc | Gaussianised

_MOST_COHORT_MODELS = 4000  # Judgement: each is as large as the UBM's means, and all are stored in the model


class CohortSettings(Settings, frozen=True, kw_only=True):
    """How the cohort speakers nearest to an enrolled speaker are chosen (equations 4 and 5)."""

    size: Annotated[int, Meta(ge=1)] = 20  # Paper: N in equation 5
    distance: Literal["monte-carlo", "bound"] = "monte-carlo"
    samples: Annotated[int, Meta(ge=2, le=1_000_000)] = 512  # Judgement: drawn from each model
    top: Annotated[int, Meta(ge=1)] = 3  # Judgement: components evaluated for each sample


class GmmSettings(Settings, frozen=True, kw_only=True, tag="gmm", tag_field="kind"):
    """The settings of Wu's five systems. The defaults follow the paper's baseline (section 4.2) as far as it says."""

    features: Mfcc = Mfcc()
    ubm: UbmSettings = UbmSettings()
    relevance: Annotated[float, Meta(gt=0)] = 8.0  # Measured: this did best on held-out training speakers
    top: Annotated[int, Meta(ge=1)] = 5  # Judgement: the customary number of components scored for each frame
    compensation: Literal["none", "feature-mapping", "ubm-sms", "cohort-sms"] = "none"
    cohort: CohortSettings = CohortSettings()
    normalisation: NormalisationSettings = NormalisationSettings()

    @property
    def synthesises(self) -> bool:
        """Whether speaker models are synthesised for the conditions that they were not enrolled in."""
        return self.compensation in ("ubm-sms", "cohort-sms")

    def with_cohort_size(self, size: int) -> "GmmSettings":
        """These settings with another `cohort.size`."""
        return replace(self, cohort=replace(self.cohort, size=size))

    def front_end(self, corpus: Corpus) -> Mfcc:
        """The MFCCs that every recording is measured with."""
        return self.features

    def prepare(self, mfcc: Mfcc, data: TrainingSet, cohort: TrainingSet, seed: int) -> "PreparedGmm":
        """Train the root UBM. It is cached, so systems with the same features share it, as does a resumed run."""
        front_end = train_gaussianisation(mfcc, data.features(mfcc), seed) if mfcc.normalise == "gaussianise" else mfcc
        frames = data.features(front_end)
        ubm = data.cached((front_end.key, self.ubm, seed), Ubm, lambda: train_ubm(frames, self.ubm, seed))
        return PreparedGmm(self, front_end, ubm, data, cohort, seed)


class GmmProbe(Record, frozen=True, tag="gmm", tag_field="kind"):
    """A recording as its cepstral frames."""

    frames: Floats  # [frames, dimensions]
    conditions: Floats  # [conditions] one-hot: the paper decides on a channel


class GmmVoiceprint(Record, frozen=True, tag="gmm", tag_field="kind"):
    """A speaker's means for every UBM that scores them, MAP-adapted or synthesised."""

    offsets: Floats  # [scoring UBMs, components, dimensions] from each one's means


class GmmSystem(Record, frozen=True, tag="gmm", tag_field="kind"):
    """A trained GMM-UBM system, with the cohort for synthesis if it uses one."""

    settings: GmmSettings
    front_end: Cepstra
    ubms: ConditionUbms
    cohort: Cohort | None
    seed: int
    em_log_likelihoods: tuple[float, ...]
    em_converged: bool

    block_size: ClassVar[int] = 128

    @property
    def scoring_ubms(self) -> tuple[Mixture, ...]:
        """The UBMs that speakers are adapted from and scored against."""
        return self.ubms.adapted if self.settings.synthesises else (self.ubms.root,)

    def probe(self, observations: Sequence[Observation], conditions: Sequence[int | None]) -> list[GmmProbe]:
        """Each observation's frames, mapped if the recipe says so. Its condition is detected where it is None."""

        def probe_of(i: int) -> GmmProbe:
            frames, given = observations[i].features, conditions[i]
            condition = self.ubms.detect(frames) if given is None else given
            if self.settings.compensation == "feature-mapping":
                frames = map_features(frames, self.ubms.adapted[condition], self.ubms.root)
            return GmmProbe(frames, np.eye(len(self.ubms.adapted), dtype=np.float32)[condition])

        return list(parallel_map(probe_of, range(len(observations))))

    def enrol(self, groups: Sequence[Sequence[GmmProbe]], speakers: Sequence[str | None]) -> list[GmmVoiceprint]:
        """MAP-adapt a model to each group, and synthesise its models for any other scoring UBMs."""
        enrolled = list(parallel_map(self.adapt, groups))
        models = synthesise(enrolled, speakers, len(self.scoring_ubms), self.cohort, self.distances)
        return [GmmVoiceprint(offsets) for offsets in models]

    def score(self, voiceprints: Sequence[GmmVoiceprint], probes: Sequence[GmmProbe]) -> Floats:
        """The mean log-likelihood ratio of a frame [voiceprints, probes], against the UBM that scores the probe."""

        def shortlisted(probe: GmmProbe) -> Frames:
            ubm = self.scoring_ubms[self._ubm_of(probe)]
            return Frames(probe.frames, ubm.top_components(probe.frames, self.settings.top))

        tests = list(parallel_map(shortlisted, probes))
        scores = np.empty((len(voiceprints), len(probes)))
        for ubm_index, members in self._by_ubm(probes).items():
            models = [voiceprint.offsets[ubm_index] for voiceprint in voiceprints]
            scores[:, members] = log_likelihood_ratios(
                self.scoring_ubms[ubm_index], models, [tests[t] for t in members]
            )
        return scores

    def facts(self) -> dict[str, object]:
        """The UBM's size and convergence, and the cohort's size, for the model's summary."""
        return {
            "gaussians": len(self.ubms.root.weights),
            "log_likelihood_by_pass": self.em_log_likelihoods,
            "converged": self.em_converged,
            "cohort_speakers": len(self.cohort.speakers) if self.cohort else 0,
        }

    def adapt(self, probes: Sequence[GmmProbe]) -> ConditionModels:
        """One speaker's MAP models: one for each scoring UBM that they have frames for."""
        models = {}
        for ubm_index, members in self._by_ubm(probes).items():
            ubm = self.scoring_ubms[ubm_index]
            statistics = ubm.pooled_statistics((probes[i].frames for i in members), squares=False)
            models[ubm_index] = (
                mean_offsets(ubm, statistics, self.settings.relevance),
                float(statistics.counts.sum()),
            )
        return models

    def distances(self, ubm_index: int, first: Sequence[Floats], second: Sequence[Floats]) -> Floats:
        """Kullback-Leibler distances [first, second] between models, given as offsets from one UBM (equation 4)."""
        ubm, cohort = self.scoring_ubms[ubm_index], self.settings.cohort
        if cohort.distance == "bound":
            return bound_distances(ubm, first, second)
        return monte_carlo_distances(ubm, first, second, samples=cohort.samples, top=cohort.top, seed=self.seed)

    def with_cohort_size(self, size: int) -> "GmmSystem":
        """The system as if trained with this `cohort.size`, which only enrolment reads."""
        settings = self.settings.with_cohort_size(size)
        return replace(self, settings=settings, cohort=self.cohort and replace(self.cohort, size=size))

    def _ubm_of(self, probe: GmmProbe) -> int:
        return int(probe.conditions.argmax()) if len(self.scoring_ubms) > 1 else 0

    def _by_ubm(self, probes: Sequence[GmmProbe]) -> dict[int, list[int]]:
        return by_key(range(len(probes)), lambda i: self._ubm_of(probes[i]))


@dataclass(frozen=True)
class PreparedGmm:
    """The root UBM. The condition UBMs and the cohort are made for each fold."""

    settings: GmmSettings
    front_end: Cepstra
    ubm: Ubm
    data: TrainingSet
    cohort: TrainingSet
    seed: int

    def fit(self, exclude: Set[str] = frozenset()) -> GmmSystem:
        """Adapt the condition UBMs and enrol the cohort, without the speakers in `exclude`."""
        settings, ubm, root = self.settings, self.ubm, self.ubm.mixture
        data, cohort = self.data.without(exclude), self.cohort.without(exclude)
        if exclude:
            # A UBM trained on a speaker lowers their scores. Judgement: three EM passes without them undo that,
            # and one is enough if the condition UBMs, which never train on them, are what they are scored against.
            passes = 1 if settings.synthesises else 3
            root = refine(root, data.features(self.front_end), settings.ubm, passes, self.seed).mixture
        groups = [data.in_condition(condition).features(self.front_end) for condition in range(len(data.conditions))]
        ubms = train_condition_ubms(root, groups, settings.relevance)
        system = GmmSystem(settings, self.front_end, ubms, None, self.seed, ubm.log_likelihoods, ubm.converged)
        if settings.compensation != "cohort-sms" or len(groups) == 1 or not cohort.examples:
            return system
        return replace(system, cohort=_enrol_cohort(system, cohort))


def _enrol_cohort(system: GmmSystem, data: TrainingSet) -> Cohort:
    most = _MOST_COHORT_MODELS // len(data.conditions)
    if len(speakers := data.speakers) > most:
        note(f"The cohort is {most:,} of the {len(speakers):,} speakers of {data.name}, drawn at random.")
        data = data.without(set(np.random.default_rng(system.seed).permutation(speakers)[most:].tolist()))
    groups = data.by_speaker_and_condition()

    def model_of(group: TrainingSet) -> Floats:
        observations, condition = group.observations(system.front_end), group.examples[0].condition
        return system.adapt(system.probe(observations, [condition] * len(observations)))[condition][0]

    row = np.dtype((np.float32, system.ubms.root.means.shape))
    offsets: Any = np.fromiter(parallel_map(model_of, list(groups.values()), "Cohort", anywhere=True), row, len(groups))
    return Cohort.of(list(groups), offsets, len(data.conditions), system.settings.cohort.size)
