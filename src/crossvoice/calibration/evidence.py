"""The one way from raw scores to the likelihood ratios that are reported, and their intervals."""

import math
from dataclasses import dataclass

import numpy as np

from crossvoice.arrays import Floats
from crossvoice.calibration.calibrator import Calibrator
from crossvoice.calibration.transform import Calibration, SideInformation

_KNEE = 4.0  # Measured: in simulation, a lower one narrows intervals little more, and covers no better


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
        the jackknife works on the logarithm of a large LLR, and on a small one as it is.
        """
        llrs, replicates = self.unbounded(), self.calibrator.replicates
        estimates = _compressed(np.array([self.unbounded(replicate) for replicate in replicates]))
        of_level = (self.correction_error**2 + self.calibrator.unseen_variance) / np.maximum((llrs / _KNEE) ** 2, 1)
        error = np.sqrt(estimates.var(axis=0) * (len(replicates) - 1) + of_level)
        margin, centre = error * round(student_quantile(0.975, len(replicates) - 1), 3), _compressed(llrs)
        return self._reported(_expanded(centre - margin)), self._reported(_expanded(centre + margin))

    def _reported(self, llrs: Floats) -> Floats:
        return np.asarray(self.calibrator.bounds.apply(llrs) * self.weights + 0.0)  # adding 0 makes -0 plain 0


def _compressed(llrs: Floats) -> Floats:
    return np.asarray(llrs.clip(-_KNEE, _KNEE) * (1 + np.log(np.maximum(np.abs(llrs) / _KNEE, 1))))


def _expanded(values: Floats) -> Floats:
    return np.asarray(values.clip(-_KNEE, _KNEE) * np.exp((np.abs(values) / _KNEE - 1).clip(0, 20)))


def student_quantile(probability: float, degrees: int) -> float:
    """A quantile of Student's t, without the time that importing SciPy would add to every comparison.

    With t = sqrt(degrees) tan(angle), the angle's density is proportional to cos(angle)^(degrees - 1).
    """
    angles = np.linspace(-np.pi / 2, np.pi / 2, 10_001)
    mass = np.cumsum(np.cos((angles[:-1] + angles[1:]) / 2) ** (degrees - 1))
    return math.sqrt(degrees) * math.tan(np.interp(probability, mass / mass[-1], angles[1:]))
