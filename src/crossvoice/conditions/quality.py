"""Quality measures of a recording, and whether it sounds like any condition that a model was trained on."""

import numpy as np

from crossvoice.arrays import Floats, Ints
from crossvoice.conditions.detector import Discriminant, held_out_distances, train_discriminant
from crossvoice.runtime.records import Record

UNFAMILIAR = 0.8  # Judgement: a recording that keeps less than this share of its LLR is flagged

_USUAL_SHARE = 0.99  # Judgement: the usual distance covers this share of held-out recordings,
_MARGIN = 1.2  # and is then widened by this factor
_STEEPNESS = 4  # Judgement: past the usual distance, an LLR shrinks as this power of the excess
_LEAST_WEIGHT = 0.1  # Judgement: the share of its LLR that any recording keeps
_SAMPLING_SECONDS = 2.0  # Judgement: with this much speech, sampling error doubles a recording's squared distance


class Quality(Record, frozen=True, array_like=True):
    """The quality measures of one recording. Galleries store them, so none may depend on a calibration."""

    seconds: float  # of speech
    word_fit: float  # 1, or less, down to 0, if a system needs its words and they do not fit the audio
    spectral_statistics: Floats  # long-term; empty if they are not known, as for a stored vector


class Familiarity(Record, frozen=True):
    """Detects audio unlike every trained condition, for which the calibration does not hold."""

    conditions: Discriminant  # over long-term spectral statistics
    usual_distance: float  # that new speakers in a known condition stay within

    def llr_weights(self, statistics: Floats, seconds: Floats) -> Floats:
        """The share of its LLR that each recording keeps: 1 within the usual distance, and falling fast past it."""
        distances = _as_if_long(self.conditions.distances(statistics), seconds)
        return np.maximum(
            (self.usual_distance / np.maximum(distances, self.usual_distance)) ** _STEEPNESS, _LEAST_WEIGHT
        )


def train_familiarity(
    statistics: Floats, seconds: Floats, labels: Ints, conditions: int, speakers: Ints
) -> Familiarity:
    """Fit to the spectral `statistics` of recordings, and find the usual distance on held-out speakers."""
    distances = _as_if_long(held_out_distances(statistics, labels, conditions, speakers), seconds)
    usual = _MARGIN * float(np.quantile(distances, _USUAL_SHARE))
    return Familiarity(train_discriminant(statistics, labels, conditions), max(usual, 1e-6))


def _as_if_long(distances: Floats, seconds: Floats) -> Floats:
    """The distance to the nearest condition, less what a short recording adds by chance."""
    return np.asarray(distances.min(axis=1) / (1 + _SAMPLING_SECONDS / seconds))
