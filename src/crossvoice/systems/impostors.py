"""The impostors that normalise a system's scores, for any system."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from crossvoice.arrays import Floats, Ints
from crossvoice.backend.score_normalisation import (
    FEWEST_IMPOSTORS,
    METHODS,
    ImpostorScores,
    NormalisationSettings,
    normalise,
)
from crossvoice.errors import CrossvoiceError
from crossvoice.frontend.training_set import TrainingSet
from crossvoice.runtime.records import Record
from crossvoice.systems.catalogue import AnyProbe, AnyVoiceprint
from crossvoice.systems.embedding.system import VectorSystem
from crossvoice.systems.protocol import System


class ZNormStatistics(Record, frozen=True):
    """The enrolment side of score normalisation: a voiceprint's scores against the impostors' probes."""

    speaker: str | None
    condition: int  # the one with most of its recordings
    against_probes: Floats  # [impostors], or empty if the method needs no probes


class Impostors(Record, frozen=True):
    """The cohort for score normalisation: one recording for each speaker and condition.

    They are held as probes for Z-norm, as voiceprints for T-norm, or as both, as the method needs.
    """

    settings: NormalisationSettings
    speakers: tuple[str, ...]
    conditions: Ints
    probes: tuple[AnyProbe, ...]
    voiceprints: tuple[AnyVoiceprint, ...]
    between: Floats  # [voiceprints, probes], for AT-norm

    def z_norm_statistics(
        self,
        system: System[Any, Any],
        voiceprints: Sequence[AnyVoiceprint],
        groups: Sequence[Sequence[AnyProbe]],
        speakers: Sequence[str | None],
    ) -> list[ZNormStatistics]:
        """Score voiceprints against the impostors once, at enrolment. `groups` are the probes that made them."""
        scores = system.score(voiceprints, self.probes) if self.probes else np.empty((len(groups), 0))
        conditions = [int(np.sum([probe.conditions for probe in group], axis=0).argmax()) for group in groups]
        return [ZNormStatistics(*fields) for fields in zip(speakers, conditions, scores, strict=True)]

    def normalised_scores(
        self,
        system: System[Any, Any],
        voiceprints: Sequence[AnyVoiceprint],
        z_norms: Sequence[ZNormStatistics],
        probes: Sequence[AnyProbe],
    ) -> Floats:
        """Normalised scores [voiceprints, probes]. The claimed speaker is never among their own impostors."""
        scores = system.score([*voiceprints, *self.voiceprints], probes)
        claimed = np.array([statistics.speaker for statistics in z_norms], object)
        impostor_scores = ImpostorScores(
            against_probes=np.array([statistics.against_probes for statistics in z_norms]),
            against_voiceprints=scores[len(z_norms) :],
            between_impostors=self.between,
            is_other=claimed[:, None] != np.array(self.speakers, object),
            enrolment_conditions=np.array([statistics.condition for statistics in z_norms]),
            test_conditions=np.array([probe.conditions.argmax() for probe in probes]),
            impostor_conditions=self.conditions,
        )
        return normalise(scores[: len(z_norms)], METHODS[self.settings.method], impostor_scores, self.settings.nearest)


def choose_impostors(
    system: System[Any, Any], data: TrainingSet, settings: NormalisationSettings, seed: int
) -> Impostors | None:
    """Draw impostors from `data`, or give None if the recipe asks for no normalisation."""
    if settings.method == "none":
        return None
    if len(data.speakers) <= FEWEST_IMPOSTORS:
        raise CrossvoiceError(
            f"{data.name} leaves {len(data.speakers)} speakers for score normalisation, which needs at least "
            f"{FEWEST_IMPOSTORS + 1} that calibration does not hold out. Add speakers, or choose another system."
        )
    rng = np.random.default_rng(seed)
    examples = []
    for condition in range(len(data.conditions)):
        groups = list(data.in_condition(condition).by_speaker_and_condition().values())
        examples += [groups[i].examples[0] for i in rng.permutation(len(groups))[: settings.impostors]]
    speakers, conditions = [example.speaker for example in examples], [example.condition for example in examples]

    method = METHODS[settings.method]
    chosen = data.subset(examples)
    probes: list[Any] = (
        system.probe_stored(chosen.stored_vectors, conditions)
        if isinstance(system, VectorSystem) and chosen.stored_vectors
        else system.probe(chosen.observations(system.front_end), conditions)
    )
    voiceprints = system.enrol([[probe] for probe in probes], speakers) if method.t_norm else []
    between = system.score(voiceprints, probes) if method.impostors == "alike" else np.empty((0, 0))
    kept_probes = tuple(probes) if method.needs_probes else ()
    return Impostors(settings, tuple(speakers), np.array(conditions), kept_probes, tuple(voiceprints), between)
