"""Training the back ends that i-vectors and neural embeddings share."""

from collections.abc import Set
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from crossvoice.arrays import Floats
from crossvoice.backend import cosine
from crossvoice.backend.blend import Blend, blended
from crossvoice.backend.plda import Plda
from crossvoice.backend.plda_training import (
    Regularisation,
    fit_plda,
    measure_moments,
)
from crossvoice.backend.score_normalisation import NormalisationSettings
from crossvoice.backend.vectors import LabelledVectors
from crossvoice.frontend.training_set import TrainingSet
from crossvoice.runtime.grouping import numbered
from crossvoice.runtime.records import Settings
from crossvoice.systems.embedding.custom import CustomBackEnd
from crossvoice.systems.embedding.plda_search import choose_plda

TrainedBackEnd = Plda | Blend | cosine.Cosine | CustomBackEnd


class CohortSize(Settings, frozen=True, kw_only=True):
    """How many of the nearest cohort speakers take part in synthesis."""

    size: Annotated[int, Meta(ge=1)] = 20  # Paper: N in Wu's equation 5


_Share = Annotated[float, Meta(ge=0, le=1)]


class PldaSettings(Settings, frozen=True, kw_only=True):
    """What is otherwise chosen on held-out speakers: PLDA's `Regularisation`, and the cosine's share in a `Blend`."""

    between_shrinkage: _Share
    within_shrinkage: Annotated[float, Meta(gt=0, le=1)]
    speaker_share: Annotated[float, Meta(gt=0, le=1)]
    cosine_share: _Share


class BackEndSettings(Settings, frozen=True, kw_only=True):
    """The settings that `ivector` and `neural` share."""

    back_end: Literal["pair-plda", "plda", "cohort", "condition-means", "cosine", "custom"] = "pair-plda"
    cohort: CohortSize = CohortSize()
    plda: PldaSettings | None = None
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
    """The recipe's back end. PLDA takes its settings from the recipe or from `like`, or else searches for them."""
    match settings.back_end:
        case "cosine":
            return cosine.plain_cosine(data.vectors.shape[1])
        case "condition-means":
            return cosine.about_condition_means(data.labelled)
        case "cohort":
            return cosine.with_cohort(data.labelled, cohort.labelled, cohort.data.speakers, settings.cohort.size)
    both = data.joined(cohort)
    vectors = both.labelled.pooled() if settings.back_end == "plda" else both.labelled
    if given := settings.plda:
        chosen = Regularisation(given.between_shrinkage, given.within_shrinkage, given.speaker_share)
        share = given.cosine_share
    elif like is None:
        chosen, share = choose_plda(both.data, vectors, seed, blend=settings.back_end == "pair-plda")
    elif isinstance(like, Blend | Plda):
        plda, share = (like.plda, like.cosine_share) if isinstance(like, Blend) else (like, 0.0)
        chosen = Regularisation(**plda.regularisation)
    else:
        return cosine.plain_cosine(data.vectors.shape[1])
    if share == 1 and vectors.condition_count == 1:
        return cosine.plain_cosine(data.vectors.shape[1])
    plda = fit_plda(measure_moments(vectors), chosen)
    return blended(plda, vectors, share) if share else plda
