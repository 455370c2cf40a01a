"""From the raw scores of one or more systems to a natural-log likelihood ratio.

    llr = exp(gains . terms) * (sum_s slope_s[a, b] * score_s + offset[a, b]) + shifts . terms + constant

a and b are the conditions of the two sides, and the tables are averaged over their probabilities. The terms are each
side's 1 / sqrt(seconds of speech) and, for every quality measure, its sum over the two sides and its product, which is
large only if they share the trouble. With several systems this is fusion conditioned on the pair.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec import field

from crossvoice.arrays import Floats, Ints
from crossvoice.conditions.quality import MEASURES
from crossvoice.runtime.records import Record

DURATION_TERMS = 2


@dataclass(frozen=True)
class SideInformation:
    """What calibration uses besides the score, for voiceprints or for probes."""

    conditions: Floats  # [rows, conditions] probabilities
    seconds: Floats  # [rows] of speech
    measures: Floats  # [rows, MEASURES]

    @classmethod
    def joined(cls, parts: Sequence["SideInformation"]) -> "SideInformation":
        """The rows of all the parts, in order."""
        return cls(*(np.concatenate([vars(part)[name] for part in parts]) for name in vars(parts[0])))

    def __getitem__(self, rows: Ints) -> "SideInformation":
        return SideInformation(self.conditions[rows], self.seconds[rows], self.measures[rows])


def _no_quality_terms() -> Floats:
    return np.zeros(2 * len(MEASURES))


class Calibration(Record, frozen=True):
    """The parameters of the formula from raw scores and side information to an LLR."""

    slopes: Floats  # [systems, conditions, conditions], all positive
    offsets: Floats  # [conditions, conditions]
    gains: Floats  # [2] of the duration terms of the enrolment and the test
    shifts: Floats  # [2]
    longest: Floats  # [2] seconds; more speech than was ever seen adds no more confidence
    quality_gains: Floats = field(default_factory=_no_quality_terms)  # [2 * MEASURES] of the sums, then the products
    quality_shifts: Floats = field(default_factory=_no_quality_terms)
    constant: float = 0.0

    def llrs(self, scores: Sequence[Floats], enrolments: SideInformation, tests: SideInformation) -> Floats:
        """Unbounded LLRs [enrolments, tests] from each system's scores of that shape."""
        llrs = enrolments.conditions @ self.offsets @ tests.conditions.T
        for slope, score in zip(self.slopes, scores, strict=True):
            llrs += enrolments.conditions @ slope @ tests.conditions.T * score
        llrs *= np.exp(self._weighted_terms(self.gains, self.quality_gains, enrolments, tests))
        llrs += self._weighted_terms(self.shifts, self.quality_shifts, enrolments, tests)
        llrs += self.constant
        return np.asarray(llrs)

    def scaled(self, slope: float, offset: float) -> "Calibration":
        """The calibration whose LLRs are `slope` times this one's, plus `offset`."""
        return Calibration(
            slope * self.slopes,
            slope * self.offsets,
            self.gains,
            slope * self.shifts,
            self.longest,
            self.quality_gains,
            slope * self.quality_shifts,
            slope * self.constant + offset,
        )

    def _weighted_terms(
        self, of_duration: Floats, of_quality: Floats, enrolments: SideInformation, tests: SideInformation
    ) -> Floats:
        """[enrolments, tests] a weighted sum of `trial_terms`, as one matrix product."""
        of_sums, of_products = of_quality.reshape(2, -1)
        enrolled, tested = (
            weight * _duration_term(side.seconds, longest) + side.measures @ of_sums
            for weight, side, longest in zip(of_duration, (enrolments, tests), self.longest, strict=True)
        )
        rows = np.column_stack([enrolled, np.ones_like(enrolled), enrolments.measures * of_products])
        return np.asarray(rows @ np.column_stack([np.ones_like(tested), tested, tests.measures]).T)


def trial_terms(enrolments: SideInformation, tests: SideInformation, longest: Floats) -> Floats:
    """[trials, terms] the terms of the formula, where row i of both sides makes trial i."""
    durations = _duration_term(enrolments.seconds, longest[0]), _duration_term(tests.seconds, longest[1])
    return np.column_stack([*durations, enrolments.measures + tests.measures, enrolments.measures * tests.measures])


def _duration_term(seconds: Floats, longest: float) -> Floats:
    return np.minimum(seconds, longest) ** -0.5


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
