"""Training the two cepstral systems of Graciarena et al.: the baseline GMM (3.1) and the constrained GMM (3.2)."""

from collections.abc import Callable, Sequence, Set
from functools import partial
from typing import Annotated

import numpy as np
from msgspec import Meta
from msgspec.structs import replace

from crossvoice.compensation.combiner import Combiner, train_combiner
from crossvoice.compensation.score_normalisation import NormalisationSettings
from crossvoice.corpus.recording import Corpus
from crossvoice.errors import CrossvoiceError
from crossvoice.evaluation.metrics import has_both_kinds
from crossvoice.features.cepstra import Cepstrum, FilterBank
from crossvoice.gmm.eigenchannels import train_eigenchannels
from crossvoice.gmm.em import UbmSettings, train_ubm
from crossvoice.gmm.mixture import Mixture
from crossvoice.gmm.subspace import Centred
from crossvoice.runtime.grouping import grouped
from crossvoice.runtime.lazy import Lazy
from crossvoice.runtime.progress import note
from crossvoice.runtime.records import Settings
from crossvoice.systems.detector import train_detector
from crossvoice.systems.eigenchannel.selections import CONSTRAINTS, Constrained, Constraint, Selection, train_mapping
from crossvoice.systems.eigenchannel.system import Subsystem, SupervectorSystem, selected_statistics
from crossvoice.systems.front_ends import Energies, Transcribed
from crossvoice.systems.training_set import FEWEST_SPEAKERS, TrainingSet, fair_trials
from crossvoice.transcript.recognition import DEFAULT_RECOGNISER
from crossvoice.transcript.transcriber import Transcriber

Fit = Callable[[Set[str]], SupervectorSystem]

_SESSION_RECORDINGS = 3000  # eigenchannels learn from a sample this large
_COMBINER_SHARE = 0.15  # of the speakers, at most, are held out for the combiner
_COMBINER_RECORDINGS = 600


class EigenchannelSettings(Settings, frozen=True, kw_only=True):
    features: FilterBank = FilterBank(rate=8000, frame_ms=20, low_hz=200, high_hz=3300, bands=24, masking=0.01)
    cepstrum: Cepstrum = Cepstrum(cepstra=19, with_c0=True, delta_reach=2, quiet_share=0.2, normalise="mean-variance")
    eigenchannels: Annotated[int, Meta(ge=0, le=300)] = 40
    relevance: Annotated[float, Meta(gt=0)] = 2.0
    normalisation: NormalisationSettings = NormalisationSettings(method="as")

    def __post_init__(self) -> None:
        self.cepstrum.check_fit(self.features.bands)

    def _fit(
        self,
        front_end: Energies,
        data: TrainingSet,
        selection: Selection,
        ubms: Sequence[Mixture],
        seed: int,
    ) -> Fit:
        """The function returned trains the eigenchannels without some speakers."""
        detector, sample = train_detector(data, front_end), data.sample(_SESSION_RECORDINGS, seed)
        measure = partial(selected_statistics, selection=selection, ubms=ubms)
        statistics = dict(zip(sample.examples, sample.mapped(measure, front_end, "Statistics"), strict=True))

        def system(speakers: Set[str], combiner: Combiner) -> SupervectorSystem:
            voices = grouped(sample.without(speakers).examples, lambda each: each.speaker)
            repeated = [[statistics[each] for each in voice] for voice in voices if len(voice) > 1]
            rank = min(self.eigenchannels, sum(len(voice) - 1 for voice in repeated) // 2)
            if rank < self.eigenchannels and not speakers:
                note(f"Repeated recordings support only {rank} of the {self.eigenchannels} eigenchannels asked for.")

            def subsystem(i: int) -> Subsystem:
                own: list[list[Centred]] = [[each[i] for each in voice] for voice in repeated]
                return Subsystem(ubms[i], train_eigenchannels(own, rank, seed) if rank else None, self.relevance)

            return SupervectorSystem(front_end, detector, selection, tuple(map(subsystem, range(len(ubms)))), combiner)

        def held_out_combiner(equal: Combiner) -> Combiner:
            voices, across_sessions = sample.repeated_speakers(np.random.default_rng(seed))
            voices = voices[: max(FEWEST_SPEAKERS, round(_COMBINER_SHARE * len(sample.speakers)))]
            examples = [example for voice in voices for example in voice][:_COMBINER_RECORDINGS]
            is_trial, is_target = fair_trials(examples, across_sessions)
            if len(voices) < FEWEST_SPEAKERS or not has_both_kinds(is_target):
                note("Too few speakers are recorded twice to train the combiner, so the constraints weigh the same.")
                return equal
            unheard = system({each.speaker for each in examples}, equal)
            models = unheard.adapt([statistics[each] for each in examples])
            return train_combiner(unheard.subsystem_scores(models, models)[is_trial], is_target)

        equal = Combiner.equal(len(ubms))
        return partial(system, combiner=held_out_combiner(equal) if len(ubms) > 1 else equal)


class SriGmmSettings(EigenchannelSettings, frozen=True, kw_only=True, tag="sri-gmm", tag_field="kind"):
    ubm: UbmSettings = UbmSettings(components=2048, iterations=3)
    mapping: UbmSettings = UbmSettings(components=256, iterations=2)  # for sex and handset normalisation

    def front_end(self, corpus: Corpus) -> Energies:
        return Energies(self.features)

    def train(self, front_end: Energies, data: TrainingSet, cohort: TrainingSet, seed: int) -> Fit:
        selection = train_mapping(data, front_end, self.cepstrum, self.mapping, seed)
        return self._fit(front_end, data, selection, [_ubm(data, front_end, selection, self.ubm, seed)], seed)


class ConstrainedSettings(EigenchannelSettings, frozen=True, kw_only=True, tag="constrained", tag_field="kind"):
    recogniser: str = DEFAULT_RECOGNISER
    constraints: Annotated[tuple[Constraint, ...], Meta(min_length=1)] = tuple(CONSTRAINTS)
    ubm: UbmSettings = UbmSettings(components=512, iterations=2)  # one-syllable words get twice as many

    def front_end(self, corpus: Corpus) -> Transcribed:
        return Transcribed(self.features, Transcriber.of(self.recogniser))

    def train(self, front_end: Transcribed, data: TrainingSet, cohort: TrainingSet, seed: int) -> Fit:
        selection = Constrained(self.cepstrum, tuple(dict.fromkeys(self.constraints)))

        def ubm(name: Constraint) -> Mixture:
            alone = Constrained(self.cepstrum, (name,))
            if not any(len(alone.frames(each)[0]) for each in data.observations(front_end)):
                raise CrossvoiceError(
                    f"No speech of {data.name} meets the constraint {name!r}. It needs English speech with true "
                    "`text`, or other `constraints` in the recipe."
                )
            components = self.ubm.components * (2 if name == "one-syllable-words" else 1)
            return _ubm(data, front_end, alone, replace(self.ubm, components=components), seed)

        return self._fit(front_end, data, selection, list(map(ubm, selection.names)), seed)


def _ubm(data: TrainingSet, front_end: Energies, selection: Selection, settings: UbmSettings, seed: int) -> Mixture:
    """The background model of a selection that has one subsystem."""
    frames = Lazy(lambda each: selection.frames(each)[0], data.observations(front_end))
    key = front_end, selection, settings, seed
    return data.remembered(key, Mixture, lambda: train_ubm(frames, settings, seed).mixture)
