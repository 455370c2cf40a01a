"""Quality measures of a recording, and whether it sounds like any condition that a model was trained on."""

import numpy as np

from crossvoice.arrays import Floats, Ints
from crossvoice.conditions.detector import Discriminant, held_out_distances, train_discriminant
from crossvoice.runtime.records import Record

UNFAMILIAR = 0.8  # a recording trusted less than this is flagged

_USUAL_SHARE = 0.99
_MARGIN = 1.2
_STEEPNESS = 4
_LEAST_WEIGHT = 0.1
_SAMPLING_SECONDS = 2.0  # at this length, chance adds as much to a profile's distance as the recording does


class Quality(Record, frozen=True, array_like=True):
    """The measures of one recording. Galleries store them, so none may depend on a calibration."""

    seconds: float  # of speech
    word_fit: float  # 1, or less, down to 0, if a system needs its words and they do not fit the audio
    spectral_statistics: Floats  # how it sounds; empty if that is not known, as for a stored vector


class Familiarity(Record, frozen=True):
    conditions: Discriminant  # over the profiles of recordings
    usual_distance: float  # that new speakers in a known condition stay within

    def llr_weights(self, profiles: Floats, seconds: Floats) -> Floats:
        """The share of its LLR that each recording keeps: 1 within the usual distance, and falling fast past it."""
        distances = _as_if_long(self.conditions.distances(profiles), seconds)
        return np.maximum(
            (self.usual_distance / np.maximum(distances, self.usual_distance)) ** _STEEPNESS, _LEAST_WEIGHT
        )


def train_familiarity(profiles: Floats, seconds: Floats, labels: Ints, conditions: int, speakers: Ints) -> Familiarity:
    distances = _as_if_long(held_out_distances(profiles, labels, conditions, speakers), seconds)
    usual = _MARGIN * float(np.quantile(distances, _USUAL_SHARE))
    return Familiarity(train_discriminant(profiles, labels, conditions), max(usual, 1e-6))


def _as_if_long(distances: Floats, seconds: Floats) -> Floats:
    """The distance to the nearest condition, less what a short recording adds by chance."""
    return np.asarray(distances.min(axis=1) / (1 + _SAMPLING_SECONDS / seconds))
