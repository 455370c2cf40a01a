"""From a likelihood ratio to a decision, at an operating point that the user states."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from crossvoice.arrays import Floats, Ints
from crossvoice.calibration.calibrator import Calibrator
from crossvoice.calibration.strangers import SHORT_SECONDS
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
    def threshold(enrolment: int, test: int, short: bool, poor: bool) -> float:
        return calibrator.strangers.threshold(point.rate / candidates, enrolment, test, short=short, poor=poor)

    (enrolled, row_of), (tested, column_of) = _kinds(enrolments, calibrator), _kinds(tests, calibrator)
    table = [[threshold(a[0], b[0], a[1] or b[1], a[2] or b[2]) for b in tested] for a in enrolled]
    return np.asarray(calibrator.bounds.apply(np.array(table))[np.ix_(row_of, column_of)])


def _kinds(side: SideInformation, calibrator: Calibrator) -> tuple[list[list[int]], Ints]:
    """The distinct kinds of rows, by likeliest condition, shortness and poor quality, and which each row is of."""
    labels = side.conditions.argmax(axis=1), side.seconds < SHORT_SECONDS, calibrator.is_poor(side.measures)
    kinds, kind_of = np.unique(np.column_stack(labels), axis=0, return_inverse=True)
    return kinds.tolist(), kind_of.ravel()


def described(point: OperatingPoint) -> str:
    """The operating point in words, as in "a false-accept rate of 1 %"."""
    if isinstance(point, FalseAcceptRate):
        return f"a false-accept rate of {100 * point.rate:g} %"
    return (
        f"a prior of {point.target_prior:g}, "
        f"a miss cost of {point.miss:g} and a false-accept cost of {point.false_alarm:g}"
    )
