"""A recording's condition from how it sounds, for a system whose own features do not show it."""

import numpy as np

from crossvoice.arrays import Floats
from crossvoice.compensation.discriminant import Discriminant, train_tempered_discriminant
from crossvoice.runtime.grouping import numbered
from crossvoice.runtime.records import Record
from crossvoice.systems.front_ends import FrontEnd
from crossvoice.systems.observation import Observation
from crossvoice.systems.training_set import TrainingSet


class Detector(Record, frozen=True):
    discriminant: Discriminant  # over profiles

    def conditions(self, observation: Observation, given: int | None) -> Floats:
        """[conditions] probabilities: certain if one is given."""
        if given is None:
            return np.asarray(self.discriminant.posteriors(observation.profile[None])[0])
        return np.asarray(np.eye(len(self.discriminant.means), dtype=np.float32)[given])


def train_detector(data: TrainingSet, front_end: FrontEnd) -> Detector:
    labels = np.array([each.condition for each in data.examples])
    speakers = numbered(each.speaker for each in data.examples)
    return Detector(train_tempered_discriminant(data.profiles(front_end), labels, len(data.conditions), speakers))
