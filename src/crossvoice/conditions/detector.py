"""The condition classifier of every system but Wu's, whose condition UBMs are their own."""

from collections.abc import Sequence

import numpy as np

from crossvoice.arrays import Floats, Ints
from crossvoice.conditions.discriminant import Discriminant, train_tempered_discriminant
from crossvoice.frontend.training_set import TrainingSet
from crossvoice.runtime.grouping import numbered
from crossvoice.runtime.records import Record


class Detector(Record, frozen=True):
    """A linear discriminant over what is measured of a recording: its profile, its embedding, or both."""

    discriminant: Discriminant

    def posteriors(self, points: Floats, given: Sequence[int | None]) -> Floats:
        """The probabilities [recordings, conditions]. A condition that is given is certain."""
        posteriors = self.discriminant.posteriors(points)
        for row, condition in enumerate(given):
            if condition is not None:
                posteriors[row] = np.arange(posteriors.shape[1]) == condition
        return posteriors


def train_detector(data: TrainingSet, points: Floats, speakers: Ints | None = None) -> Detector:
    """Learn the conditions of the examples from `points` [examples, dimensions].

    The numbers of the `speakers`, by default in order of appearance, decide who is held out together for tempering.
    """
    speakers = numbered(example.speaker for example in data.examples) if speakers is None else speakers
    return Detector(train_tempered_discriminant(points, data.labels, len(data.conditions), speakers))
