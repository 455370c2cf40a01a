"""From the raw scores of one or more systems to a natural-log likelihood ratio.

    llr = exp(gains . d) * (sum_s slope_s[a, b] * score_s + offset[a, b]) + shifts . d

a and b are the conditions of the two sides, and the tables are averaged over their probabilities. A side's
duration term d is 1 / sqrt(seconds of speech). With several systems this is fusion conditioned on the pair.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from crossvoice.arrays import Floats, Ints
from crossvoice.runtime.records import Record


@dataclass(frozen=True)
class SideInformation:
    """What calibration uses besides the score: the conditions and durations of voiceprints, or of probes."""

    conditions: Floats  # [rows, conditions] probabilities
    seconds: Floats  # [rows] of speech

    @classmethod
    def joined(cls, parts: Sequence["SideInformation"]) -> "SideInformation":
        """The rows of all the parts, in order."""
        return cls(np.vstack([part.conditions for part in parts]), np.hstack([part.seconds for part in parts]))

    def __getitem__(self, rows: Ints) -> "SideInformation":
        return SideInformation(self.conditions[rows], self.seconds[rows])


class Calibration(Record, frozen=True):
    """The parameters of the formula from raw scores, conditions and durations to an LLR."""

    slopes: Floats  # [systems, conditions, conditions], all positive
    offsets: Floats  # [conditions, conditions]
    gains: Floats  # [2] for the enrolment and the test
    shifts: Floats  # [2]
    longest: Floats  # [2] seconds; more speech than was ever seen adds no more confidence

    def llrs(self, scores: Sequence[Floats], enrolments: SideInformation, tests: SideInformation) -> Floats:
        """Unbounded LLRs [enrolments, tests] from each system's scores of that shape."""
        terms = self.duration_terms(enrolments.seconds[:, None], tests.seconds)
        return self.combine(scores, lambda table: enrolments.conditions @ table @ tests.conditions.T, *terms)

    def duration_terms(self, enrolment_seconds: Floats, test_seconds: Floats) -> tuple[Floats, Floats]:
        """1 / sqrt(seconds of speech) for the enrolment and for the test, with the seconds capped at `longest`."""
        return (
            np.minimum(enrolment_seconds, self.longest[0]) ** -0.5,
            np.minimum(test_seconds, self.longest[1]) ** -0.5,
        )

    def combine(
        self, scores: Sequence[Floats], look_up: Callable[[Floats], Floats], enrolment: Floats, test: Floats
    ) -> Floats:
        """Evaluate the formula, given each side's duration term and a `look_up` from a table to each trial's entry."""
        llrs = look_up(self.offsets)
        for slope, score in zip(self.slopes, scores, strict=True):
            llrs += look_up(slope) * score
        llrs *= np.exp(self.gains[0] * enrolment)
        llrs *= np.exp(self.gains[1] * test)
        llrs += self.shifts[0] * enrolment
        llrs += self.shifts[1] * test
        return llrs


class Bounds(Record, frozen=True):
    """The lowest and the highest LLR that the amount of calibration data can support."""

    lowest: float
    highest: float

    @classmethod
    def supported_by(cls, targets: int, nontargets: int) -> "Bounds":
        """The bounds for these numbers of distinct target and non-target pairs.

        Judgement: n pairs cannot show that an error is rarer than 1 in n + 2, by Laplace's rule of succession.
        """
        return cls(-float(np.log(targets + 2)), float(np.log(nontargets + 2)))

    def apply(self, llrs: Floats) -> Floats:
        """Limit LLRs smoothly, keeping their order: x / (1 + (x / bound)^4)^(1/4). The power is a judgement."""
        excess = np.maximum(llrs * (1 / self.highest), llrs * (1 / self.lowest))
        excess *= excess
        return np.asarray(llrs / np.sqrt(np.sqrt(1 + excess * excess)))
