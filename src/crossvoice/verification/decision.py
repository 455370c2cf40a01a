"""From a likelihood ratio to a decision, at an operating point that the user states."""

import math
from dataclasses import dataclass

from crossvoice.calibration.calibrator import Calibrator
from crossvoice.errors import CrossvoiceError
from crossvoice.metrics.error_rates import DetectionCost
from crossvoice.model.model import Probe, Voiceprint


@dataclass(frozen=True)
class FalseAcceptRate:
    """Accept a wrong speaker in at most this share of attempts, as far as the calibration data can tell."""

    rate: float = 0.01

    def __post_init__(self) -> None:
        if not 0 < self.rate < 1:
            raise CrossvoiceError(f"The false-accept rate is {self.rate}. Give a fraction, such as 0.01 for 1 %.")


OperatingPoint = FalseAcceptRate | DetectionCost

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
    if isinstance(point, FalseAcceptRate):
        return f"a false-accept rate of {100 * point.rate:g} %"
    return (
        f"a prior of {point.target_prior:g}, "
        f"a miss cost of {point.miss:g} and a false-accept cost of {point.false_alarm:g}"
    )
