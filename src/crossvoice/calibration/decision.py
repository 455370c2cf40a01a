"""From a likelihood ratio to a decision, at an operating point that the user states."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from crossvoice.arrays import Floats, Ints
from crossvoice.calibration.calibrator import SHORT_SECONDS, Calibrator
from crossvoice.calibration.transform import SideInformation
from crossvoice.errors import CrossvoiceError
from crossvoice.metrics.error_rates import DetectionCost


@dataclass(frozen=True)
class FalseAcceptRate:
    """An operating point that accepts at most this share of impostors, as far as the calibration data can tell.

    Raises `CrossvoiceError` unless the rate is between 0 and 1.

    >>> cv.compare("ana-1.opus", "ben.opus", at=cv.FalseAcceptRate(0.001)).accepted
    False
    """

    rate: float = 0.01  # a fraction. Judgement: the default is a common operating point

    def __post_init__(self) -> None:
        if not 0 < self.rate < 1:
            raise CrossvoiceError(f"The false-accept rate is {self.rate}. Give a fraction, such as 0.01 for 1 %.")


OperatingPoint = FalseAcceptRate | DetectionCost
"""Where `compare` and a `Gallery` set the threshold of a decision.

>>> round(cv.compare("ana-1.opus", "ben.opus", at=cv.DetectionCost(target_prior=0.1)).threshold, 1)
2.2
"""

DEFAULT_POINT = FalseAcceptRate()


def thresholds(
    point: OperatingPoint,
    calibrator: Calibrator,
    enrolments: SideInformation,
    tests: SideInformation,
    *,
    candidates: int = 1,
) -> Floats:
    """[enrolments, tests] the LLRs to exceed. Many `candidates` share the false accepts, or the prior."""
    if isinstance(point, DetectionCost):
        return np.full((len(enrolments.seconds), len(tests.seconds)), point.threshold + math.log(candidates))
    if not isinstance(point, FalseAcceptRate):
        raise CrossvoiceError(f"{point!r} is not an operating point. Give a FalseAcceptRate or a DetectionCost.")

    @cache
    def threshold(enrolment: int, test: int, short: bool) -> float:
        trials, _ = calibrator.similar_trials(enrolment, test, 0.0 if short else SHORT_SECONDS)
        return calibrator.threshold(point.rate / candidates, trials)

    (enrolled, row_of), (tested, column_of) = _kinds(enrolments), _kinds(tests)
    table = [[threshold(a, b, bool(a_short or b_short)) for b, b_short in tested] for a, a_short in enrolled]
    return np.asarray(np.array(table)[np.ix_(row_of, column_of)])


def _kinds(side: SideInformation) -> tuple[list[list[int]], Ints]:
    """The distinct pairs of likeliest condition and whether the speech is short, and which of them each row has."""
    pairs = np.column_stack([side.conditions.argmax(axis=1), side.seconds < SHORT_SECONDS])
    kinds, kind_of = np.unique(pairs, axis=0, return_inverse=True)
    return kinds.tolist(), kind_of.ravel()


def described(point: OperatingPoint) -> str:
    """The operating point in words, as in "a false-accept rate of 1 %"."""
    if isinstance(point, FalseAcceptRate):
        return f"a false-accept rate of {100 * point.rate:g} %"
    return (
        f"a prior of {point.target_prior:g}, "
        f"a miss cost of {point.miss:g} and a false-accept cost of {point.false_alarm:g}"
    )
