"""Training the two cepstral systems of Graciarena et al.: the baseline GMM (3.1) and the constrained GMM (3.2)."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property, partial
from operator import attrgetter
from typing import Annotated

import numpy as np
from msgspec import Meta
from msgspec.structs import replace

from crossvoice.backend.combiner import Combiner, train_combiner
from crossvoice.backend.score_normalisation import NormalisationSettings
from crossvoice.calibration.folds import FEWEST_SPEAKERS, deal_folds, repeated_speakers
from crossvoice.conditions.detector import Discriminant, train_detector
from crossvoice.corpus.recording import Corpus
from crossvoice.errors import CrossvoiceError
from crossvoice.frontend.cepstra import Cepstrum, FilterBank
from crossvoice.frontend.front_ends import FilterBankFrontEnd, TranscribedFrontEnd
from crossvoice.frontend.training_set import Example, TrainingSet
from crossvoice.gmm.eigenchannels import train_eigenchannels
from crossvoice.gmm.em import UbmSettings, train_ubm
from crossvoice.gmm.mixture import Mixture
from crossvoice.gmm.subspace import BaumWelchStatistics
from crossvoice.metrics.error_rates import has_both_kinds
from crossvoice.runtime.grouping import grouped
from crossvoice.runtime.lazy import Lazy
from crossvoice.runtime.progress import note
from crossvoice.runtime.records import Settings
from crossvoice.systems.eigenchannel.selections import CONSTRAINTS, Constrained, Constraint, Selection, train_mapping
from crossvoice.systems.eigenchannel.system import Subsystem, SupervectorSystem, selected_statistics
from crossvoice.transcript.recognition import DEFAULT_RECOGNISER
from crossvoice.transcript.transcriber import Transcriber

_SESSION_RECORDINGS = 3000  # Judgement: eigenchannels learn from a sample this large, which bounds memory
_COMBINER_SHARE = 0.15  # Judgement: at most this share of the speakers is held out for the combiner,
_COMBINER_RECORDINGS = 600  # with at most this many recordings


class EigenchannelSettings(Settings, frozen=True, kw_only=True):
    """The settings that `sri-gmm` and `constrained-gmm` share.

    Paper: the band of 200 to 3300 Hz, and mean and variance normalisation (section 3.1). Judgement: the other defaults,
    which the paper does not give.
    """

    features: FilterBank = FilterBank(rate=8000, frame_ms=20, low_hz=200, high_hz=3300, bands=24, masking=0.01)
    cepstrum: Cepstrum = Cepstrum(cepstra=19, with_c0=True, delta_reach=2, quiet_share=0.2, normalise="mean-variance")
    eigenchannels: Annotated[int, Meta(ge=0, le=300)] = 40
    relevance: Annotated[float, Meta(gt=0)] = 2.0
    normalisation: NormalisationSettings = NormalisationSettings(method="as")

    def __post_init__(self) -> None:
        self.cepstrum.check_fit(self.features.bands)

    def _prepared(
        self, front_end: FilterBankFrontEnd, data: TrainingSet, selection: Selection, ubms: Sequence[Mixture], seed: int
    ) -> "PreparedEigenchannels":
        sample = data.sample(_SESSION_RECORDINGS, seed)
        measure = partial(selected_statistics, selection=selection, ubms=ubms)
        statistics = dict(zip(sample.examples, sample.map(measure, front_end, "Statistics"), strict=True))
        detector = train_detector(data, data.spectral_statistics)
        return PreparedEigenchannels(self, front_end, detector, selection, ubms, sample, statistics, seed)


@dataclass(frozen=True)
class PreparedEigenchannels:
    """The UBMs, and the Baum-Welch statistics of a sample. The eigenchannels are trained for each fold."""

    settings: EigenchannelSettings
    front_end: FilterBankFrontEnd
    detector: Discriminant
    selection: Selection
    ubms: Sequence[Mixture]  # one for each subsystem
    sample: TrainingSet
    statistics: Mapping[Example, Sequence[BaumWelchStatistics]]
    seed: int

    def fit(self, exclude: Set[str] = frozenset()) -> SupervectorSystem:
        """Train the eigenchannels without the speakers in `exclude`."""
        return self._system(exclude, self._combiner)

    def _system(self, exclude: Set[str], combiner: Combiner) -> SupervectorSystem:
        voices = grouped(self.sample.without(exclude).examples, attrgetter("speaker"))
        repeated = [[self.statistics[example] for example in voice] for voice in voices if len(voice) > 1]
        wanted = self.settings.eigenchannels
        rank = min(wanted, sum(len(voice) - 1 for voice in repeated) // 2)
        if rank < wanted and not exclude:
            note(f"Repeated recordings support only {rank} of the {wanted} eigenchannels asked for.")
        subsystems = []
        for i, ubm in enumerate(self.ubms):
            own = [[statistics[i] for statistics in voice] for voice in repeated]
            eigenchannels = train_eigenchannels(own, rank, self.seed) if rank else None
            subsystems.append(Subsystem(ubm, eigenchannels, self.settings.relevance))
        return SupervectorSystem(self.front_end, self.detector, self.selection, tuple(subsystems), combiner)

    @cached_property
    def _combiner(self) -> Combiner:
        """The weights of the subsystems, learned from speakers who are held out of the eigenchannels."""
        equal = Combiner.equal(len(self.ubms))
        if len(self.ubms) == 1:
            return equal
        voices, across_sessions = repeated_speakers(self.sample, np.random.default_rng(self.seed))
        voices = voices[: max(FEWEST_SPEAKERS, round(_COMBINER_SHARE * len(self.sample.speakers)))]
        (fold,) = deal_folds(voices, 1, across_sessions, _COMBINER_RECORDINGS)
        is_trial, is_target = fold.key()
        if len(voices) < FEWEST_SPEAKERS or not has_both_kinds(is_target):
            note("Too few speakers are recorded twice to train the combiner, so the constraints weigh the same.")
            return equal
        system = self._system(fold.speakers, equal)
        models = system.adapt([self.statistics[example] for example in fold.examples])
        return train_combiner(system.subsystem_scores(models, models)[is_trial], is_target)


class SriGmmSettings(EigenchannelSettings, frozen=True, kw_only=True, tag="sri-gmm", tag_field="kind"):
    """The settings of `sri-gmm`, the paper's baseline. Paper: 2048 Gaussians (section 3.1). Judgement: the rest."""

    ubm: UbmSettings = UbmSettings(components=2048, iterations=3)
    mapping: UbmSettings = UbmSettings(components=256, iterations=2)  # for sex and handset normalisation

    def front_end(self, corpus: Corpus) -> FilterBankFrontEnd:
        """The filter bank that every recording is measured with."""
        return FilterBankFrontEnd(self.features)

    def prepare(
        self, front_end: FilterBankFrontEnd, data: TrainingSet, cohort: TrainingSet, seed: int
    ) -> PreparedEigenchannels:
        """Train the feature mapping and the UBM, and collect Baum-Welch statistics."""
        selection = train_mapping(data, front_end, self.cepstrum, self.mapping, seed)
        return self._prepared(front_end, data, selection, [_ubm(data, front_end, selection, self.ubm, seed)], seed)


class ConstrainedSettings(EigenchannelSettings, frozen=True, kw_only=True, tag="constrained", tag_field="kind"):
    """The settings of `constrained-gmm`. Paper: the five constraints and their numbers of Gaussians (section 3.2)."""

    recogniser: str = DEFAULT_RECOGNISER
    constraints: Annotated[tuple[Constraint, ...], Meta(min_length=1)] = tuple(CONSTRAINTS)
    ubm: UbmSettings = UbmSettings(components=512, iterations=2)  # one-syllable words get twice as many

    def front_end(self, corpus: Corpus) -> TranscribedFrontEnd:
        """The filter bank, with the words and phones that the constraints select by."""
        return TranscribedFrontEnd(self.features, Transcriber.of(self.recogniser))

    def prepare(
        self, front_end: TranscribedFrontEnd, data: TrainingSet, cohort: TrainingSet, seed: int
    ) -> PreparedEigenchannels:
        """Train a UBM for each constraint, and collect Baum-Welch statistics."""
        selection = Constrained(self.cepstrum, tuple(dict.fromkeys(self.constraints)))

        def ubm(name: Constraint) -> Mixture:
            alone = Constrained(self.cepstrum, (name,))
            if not any(len(alone.frames(observation)[0]) for observation in data.observations(front_end)):
                raise CrossvoiceError(
                    f"No speech of {data.name} meets the constraint {name!r}. It needs English speech with true "
                    "`text`, or other `constraints` in the recipe."
                )
            components = self.ubm.components * (2 if name == "one-syllable-words" else 1)
            return _ubm(data, front_end, alone, replace(self.ubm, components=components), seed)

        return self._prepared(front_end, data, selection, list(map(ubm, selection.names)), seed)


def _ubm(
    data: TrainingSet, front_end: FilterBankFrontEnd, selection: Selection, settings: UbmSettings, seed: int
) -> Mixture:
    """The UBM of a selection that has one subsystem."""
    frames = Lazy(lambda observation: selection.frames(observation)[0], data.observations(front_end))
    key = front_end, selection, settings, seed
    return data.cached(key, Mixture, lambda: train_ubm(frames, settings, seed).mixture)
