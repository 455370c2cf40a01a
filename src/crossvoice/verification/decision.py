"""From a likelihood ratio to a decision, at an operating point that the user states."""

import math
from dataclasses import dataclass

from crossvoice.calibration.calibrator import Calibrator
from crossvoice.errors import CrossvoiceError
from crossvoice.metrics.error_rates import DetectionCost
from crossvoice.model.model import Probe, Voiceprint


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


def threshold(
    point: OperatingPoint, calibrator: Calibrator, voiceprint: Voiceprint, probe: Probe, *, candidates: int = 1
) -> float:
    """The LLR to exceed. Each of many `candidates` gets its share of the false accepts, or of the prior."""
    if isinstance(point, DetectionCost):
        return point.threshold + math.log(candidates)
    if not isinstance(point, FalseAcceptRate):
        raise CrossvoiceError(f"{point!r} is not an operating point. Give a FalseAcceptRate or a DetectionCost.")
    conditions = int(voiceprint.conditions.argmax()), int(probe.conditions.argmax())
    trials, _ = calibrator.similar_trials(*conditions, min(voiceprint.seconds, probe.seconds))
    return calibrator.threshold(point.rate / candidates, trials)


def described(point: OperatingPoint) -> str:
    """The operating point in words, as in "a false-accept rate of 1 %"."""
    if isinstance(point, FalseAcceptRate):
        return f"a false-accept rate of {100 * point.rate:g} %"
    return (
        f"a prior of {point.target_prior:g}, "
        f"a miss cost of {point.miss:g} and a false-accept cost of {point.false_alarm:g}"
    )
