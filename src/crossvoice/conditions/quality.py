"""Quality measures of a recording: its noise, clipping and bandwidth, and how unlike the trained conditions it is."""

import math
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from crossvoice.arrays import Floats, Ints
from crossvoice.conditions.detector import Discriminant, held_out_distances, train_discriminant
from crossvoice.frontend.observation import USUAL_CREST
from crossvoice.runtime.records import Record
from crossvoice.vad.spectrogram import ABOVE_TELEPHONE_EDGE, BANDS, VOICE_BANDS

MEASURES = "noise", "clipping", "narrow band", "unfamiliarity"  # each from 0, for clean and familiar speech, to 1
POOR_FIT = 0.8  # Judgement: a recording whose words fit less well than this is flagged

_CLEAN_DB, _NOISIEST_DB = 22.0, 6.0  # Measured: speech over its noise floor, in most clean takes and in loud hiss
_FLATTEST_CREST = 1.4  # Measured: of speech that is clipped at a twelfth of its peak
_EMPTY_BAND = -13.0  # the logarithm of a band's power, which the VAD floors at -13.8
_USUAL_SHARE = 0.99  # Judgement: the usual distance covers this share of held-out recordings,
_MARGIN = 1.2  # and is then widened by this factor
_FARTHEST = 2.0  # Judgement: a recording at this many times the usual distance is unfamiliar to the full
_SAMPLING_SECONDS = 2.0  # Judgement: with this much speech, sampling error doubles a recording's squared distance


class Quality(Record, frozen=True, array_like=True):
    """What was measured of one recording. Galleries store it, so nothing here may depend on a calibration."""

    seconds: float  # of speech
    word_fit: float  # 1, or less, down to 0, if a system needs its words and they do not fit the audio
    spectral_statistics: Floats  # long-term; empty if they are not known, as for a stored vector
    crest: float = USUAL_CREST  # the peaks of the speech over its RMS


class Familiarity(Record, frozen=True):
    """Measures how far a recording is from every condition that a model was calibrated on."""

    conditions: Discriminant  # over long-term spectral statistics
    usual_distance: float  # that new speakers in a known condition stay within
    discount: float = 0.0  # an LLR falls as this power of the excess. Only a calibration without quality terms has one

    def unfamiliarity(self, statistics: Floats, seconds: Floats) -> Floats:
        """0 within the usual distance. It then rises as the square of the logarithm, so slowly at first, to 1."""
        distances = _as_if_long(self.conditions.distances(statistics), seconds)
        return np.asarray(np.emath.logn(_FARTHEST, (distances / self.usual_distance).clip(1, _FARTHEST)) ** 2)

    def llr_weights(self, unfamiliarity: Floats) -> Floats:
        """The share of its LLR that `discount` leaves each recording, which is a tenth at least."""
        return np.asarray(np.maximum(_FARTHEST ** (-self.discount * np.sqrt(unfamiliarity)), 0.1))

    def including(self, statistics: Floats, seconds: Floats) -> "Familiarity":
        """The same, with the usual distance widened until nearly all of these recordings are within it."""
        distances = _as_if_long(self.conditions.distances(statistics), seconds)
        return replace(self, usual_distance=max(self.usual_distance, _MARGIN * float(np.quantile(distances, 0.9))))


def quality_measures(qualities: Sequence[Quality], familiarity: Familiarity | None) -> Floats:
    """[recordings, MEASURES]. A recording whose sound is not known counts as clean."""
    measures = np.zeros((len(qualities), len(MEASURES)))
    if heard := [i for i, quality in enumerate(qualities) if len(quality.spectral_statistics)]:
        statistics = np.array([qualities[i].spectral_statistics for i in heard])
        seconds, crests = np.array([(qualities[i].seconds, qualities[i].crest) for i in heard]).T
        measures[heard] = np.column_stack(
            [
                (_CLEAN_DB - snr_db(statistics)) / (_CLEAN_DB - _NOISIEST_DB),
                (USUAL_CREST - crests) / (USUAL_CREST - _FLATTEST_CREST),
                statistics[:, ABOVE_TELEPHONE_EDGE].max(axis=1) < _EMPTY_BAND,
                familiarity.unfamiliarity(statistics, seconds) if familiarity else np.zeros(len(heard)),
            ]
        ).clip(0, 1)
    return measures


def snr_db(statistics: Floats) -> Floats:
    """How far speech stands above the noise floor in the voice bands, from spectral statistics [..., statistics]."""
    rise = statistics[..., :BANDS] - statistics[..., -BANDS:]
    return np.asarray(10 / math.log(10) * rise[..., VOICE_BANDS].mean(axis=-1))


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
