"""The one way from raw scores to the likelihood ratios that are reported, and their intervals."""

import math
from dataclasses import dataclass

import numpy as np

from crossvoice.arrays import Floats
from crossvoice.calibration.calibrator import Calibrator
from crossvoice.calibration.transform import Calibration, SideInformation


@dataclass(frozen=True)
class CalibratedScores:
    """Raw scores with all that turns them into natural-log likelihood ratios. Both are [enrolments, tests]."""

    calibrator: Calibrator
    raw: list[Floats]  # one for each system
    enrolments: SideInformation
    tests: SideInformation
    weights: Floats  # the share of its LLR that each trial keeps, which is less where words do not fit the audio
    correction: Floats | float = 0.0  # the part of each LLR that any two members of a reference population would get
    correction_error: Floats | float = 0.0  # its standard error

    def unbounded(self, calibration: Calibration | None = None) -> Floats:
        """The LLRs of the calibration's formula, or of another's, before bounds and weights."""
        llrs = (calibration or self.calibrator.calibration).llrs(self.raw, self.enrolments, self.tests)
        llrs -= self.correction
        return llrs

    def llrs(self) -> Floats:
        """The LLRs to report: bounded and weighted."""
        return self._reported(self.unbounded())

    def interval(self) -> tuple[Floats, Floats]:
        """The ends of each LLR's 95 % interval, by Student's t on the jackknife over calibration speakers.

        Few speakers leave the slope of a calibration uncertain, which scales a large LLR and cannot turn its sign. So
        the jackknife works on asinh(LLR), which is linear near 0 and logarithmic far from it.
        """
        llrs, replicates = self.unbounded(), self.calibrator.replicates
        estimates = np.arcsinh([self.unbounded(replicate) / _KNEE for replicate in replicates])
        variance = estimates.var(axis=0) * (len(replicates) - 1) + self.correction_error**2 / (_KNEE**2 + llrs**2)
        margin = np.sqrt(variance) * round(student_quantile(0.975, len(replicates) - 1), 3)
        low, high = (_KNEE * np.sinh((np.arcsinh(llrs / _KNEE) + sign * margin).clip(-20, 20)) for sign in (-1, 1))
        return self._reported(low), self._reported(high)

    def _reported(self, llrs: Floats) -> Floats:
        return np.asarray(self.calibrator.bounds.apply(llrs) * self.weights + 0.0)  # adding 0 makes -0 plain 0


_KNEE = 3.0


def student_quantile(probability: float, degrees: int) -> float:
    """A quantile of Student's t, without the time that importing SciPy would add to every comparison.

    With t = sqrt(degrees) tan(angle), the angle's density is proportional to cos(angle)^(degrees - 1).
    """
    angles = np.linspace(-np.pi / 2, np.pi / 2, 10_001)
    mass = np.cumsum(np.cos((angles[:-1] + angles[1:]) / 2) ** (degrees - 1))
    return math.sqrt(degrees) * math.tan(np.interp(probability, mass / mass[-1], angles[1:]))
