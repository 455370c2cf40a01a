"""Training the back ends that i-vectors and neural embeddings share."""

from collections.abc import Set
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from crossvoice.arrays import Bools, Floats
from crossvoice.backend import cosine
from crossvoice.backend.plda import Plda
from crossvoice.backend.plda_training import (
    Moments,
    Regularisation,
    choose_regularisation,
    fit_plda,
    measure_moments,
)
from crossvoice.backend.score_normalisation import NormalisationSettings
from crossvoice.backend.vectors import LabelledVectors, VectorProbe
from crossvoice.calibration.folds import Fold, deal_folds, repeated_speakers
from crossvoice.frontend.training_set import TrainingSet
from crossvoice.metrics.error_rates import has_both_kinds, roc
from crossvoice.runtime.grouping import numbered
from crossvoice.runtime.parallel import parallel_map
from crossvoice.runtime.records import Settings
from crossvoice.systems.embedding.custom import CustomBackEnd

TrainedBackEnd = Plda | cosine.Cosine | CustomBackEnd

_CLEARLY_BETTER = 0.75  # Judgement: PLDA's cost over the cosine's; the best of many candidates gains less by luck
_FOLDS = 4  # Judgement: for choosing PLDA's regularisation
_FOLD_RECORDINGS = 800  # Judgement: bounds the time of that search


class CohortSize(Settings, frozen=True, kw_only=True):
    """How many of the nearest cohort speakers take part in synthesis."""

    size: Annotated[int, Meta(ge=1)] = 20  # Paper: N in Wu's equation 5


class BackEndSettings(Settings, frozen=True, kw_only=True):
    """The settings that `ivector` and `neural` share."""

    back_end: Literal["pair-plda", "plda", "cohort", "condition-means", "cosine", "custom"] = "pair-plda"
    cohort: CohortSize = CohortSize()
    normalisation: NormalisationSettings = NormalisationSettings()


@dataclass(frozen=True, eq=False)
class EmbeddedSet:
    """A training set with a vector of length 1 for each example."""

    data: TrainingSet
    vectors: Floats  # [examples, dimensions]

    @cached_property
    def labelled(self) -> LabelledVectors:
        """The vectors with numbered labels. Speakers are numbered as in `data.speakers`."""
        speakers = np.unique([example.speaker for example in self.data.examples], return_inverse=True)[1]
        populations = numbered(example.population for example in self.data.examples)
        return LabelledVectors(self.vectors, speakers, self.data.labels, len(self.data.conditions), populations)

    def without(self, speakers: Set[str]) -> "EmbeddedSet":
        """The set without these speakers."""
        kept = np.array([example.speaker not in speakers for example in self.data.examples])
        return EmbeddedSet(self.data.without(speakers), self.vectors[kept])

    def joined(self, other: "EmbeddedSet") -> "EmbeddedSet":
        """With the speakers of `other` who are not here already."""
        extra = other.without(set(self.data.speakers))
        data = self.data.subset(self.data.examples + extra.data.examples)
        return EmbeddedSet(data, np.vstack([self.vectors, extra.vectors]))


def train_back_end(
    settings: BackEndSettings, data: EmbeddedSet, cohort: EmbeddedSet, seed: int, like: TrainedBackEnd | None
) -> TrainedBackEnd:
    """The recipe's back end. PLDA takes its regularisation from `like`, or else searches for it."""
    match settings.back_end:
        case "cosine":
            return cosine.plain_cosine(data.vectors.shape[1])
        case "condition-means":
            return cosine.about_condition_means(data.labelled)
        case "cohort":
            return cosine.with_cohort(data.labelled, cohort.labelled, cohort.data.speakers, settings.cohort.size)
    both = data.joined(cohort)
    vectors = both.labelled.pooled() if settings.back_end == "plda" else both.labelled
    if like is None:
        may_decline = settings.back_end == "pair-plda" and vectors.condition_count == 1
        chosen = _cross_validated(both.data, vectors, seed, may_decline=may_decline)
    else:
        chosen = Regularisation(**like.regularisation) if isinstance(like, Plda) else None
    return fit_plda(measure_moments(vectors), chosen) if chosen else cosine.plain_cosine(data.vectors.shape[1])


@dataclass(frozen=True)
class _HeldOutTrials:
    moments: Moments  # of the other speakers
    probes: list[VectorProbe]
    is_trial: Bools  # [probes, probes]
    is_target: Bools  # [trials]

    def scores(self, regularisation: Regularisation | None) -> Floats:
        """By PLDA, or with no regularisation by the plain cosine."""
        size = self.moments.means.shape[1]
        back_end = fit_plda(self.moments, regularisation) if regularisation else cosine.plain_cosine(size)
        voiceprints = back_end.enrol([[probe] for probe in self.probes], [None] * len(self.probes))
        return back_end.score(voiceprints, self.probes)[self.is_trial]


def _cross_validated(
    data: TrainingSet, vectors: LabelledVectors, seed: int, *, may_decline: bool
) -> Regularisation | None:
    """The regularisation with the least minimum Cllr on held-out speakers' recordings from different sessions.

    If it `may_decline`, it gives None unless PLDA is clearly better there than the plain cosine.
    """
    start = Regularisation.guess(vectors)
    untested = None if may_decline else start
    voices, across_sessions = repeated_speakers(data, np.random.default_rng(seed))
    count = min(_FOLDS, len(voices) // 2)
    if count < 2:
        return untested
    rows = {example: row for row, example in enumerate(data.examples)}

    def trials_of(fold: Fold) -> _HeldOutTrials:
        held = vectors[np.array([rows[example] for example in fold.examples])]
        others = vectors[np.flatnonzero(~np.isin(vectors.speakers, held.speakers))]
        certain = np.eye(vectors.condition_count, dtype=np.float32)[held.conditions]
        probes = [VectorProbe(vector, condition, 1.0) for vector, condition in zip(held.vectors, certain, strict=True)]
        return _HeldOutTrials(measure_moments(others), probes, *fold.key())

    folds = list(parallel_map(trials_of, deal_folds(voices, count, across_sessions, _FOLD_RECORDINGS)))
    is_target = np.concatenate([fold.is_target for fold in folds])

    def cost(regularisation: Regularisation | None) -> float:
        scores = np.concatenate(list(parallel_map(lambda fold: fold.scores(regularisation), folds)))
        return roc(scores, is_target).convex_hull().cllr()

    if not has_both_kinds(is_target):
        return untested
    best = choose_regularisation(start, cost)
    return None if may_decline and cost(best) >= _CLEARLY_BETTER * cost(None) else best
