"""From the raw scores of one or more systems to a natural-log likelihood ratio.

    line = sum_s slope_s[a, b] * score_s + offset[a, b]
    llr = exp(quality_gains . q) * (exp(gains . d) * line + shifts . d + quality_shifts . q) + constant

a and b are the conditions of the two sides, and the tables are averaged over their probabilities. d holds each side's
1 / sqrt(seconds of speech). q holds, for every quality measure m, how far the sides differ, (sqrt m - sqrt m')^2, and
how much they share, sqrt(m m'). With several systems this is fusion conditioned on the pair.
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
    quality_gains: Floats = field(default_factory=_no_quality_terms)  # [2 * MEASURES] of differences, then shares
    quality_shifts: Floats = field(default_factory=_no_quality_terms)
    constant: float = 0.0

    def llrs(self, scores: Sequence[Floats], enrolments: SideInformation, tests: SideInformation) -> Floats:
        """Unbounded LLRs [enrolments, tests] from each system's scores of that shape."""
        llrs = enrolments.conditions @ self.offsets @ tests.conditions.T
        for slope, score in zip(self.slopes, scores, strict=True):
            llrs += enrolments.conditions @ slope @ tests.conditions.T * score
        enrolled, tested = map(_duration_term, (enrolments.seconds[:, None], tests.seconds), self.longest)
        llrs *= np.exp(self.gains[0] * enrolled)
        llrs *= np.exp(self.gains[1] * tested)
        llrs += self.shifts[0] * enrolled
        llrs += self.shifts[1] * tested
        if enrolments.measures.any() or tests.measures.any():
            llrs += _weighted_quality_terms(self.quality_shifts, enrolments.measures, tests.measures)
            llrs *= np.exp(_weighted_quality_terms(self.quality_gains, enrolments.measures, tests.measures))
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


def _weighted_quality_terms(weights: Floats, enrolments: Floats, tests: Floats) -> Floats:
    """[enrolments, tests] a weighted sum of the quality terms of two sides' measures, as one matrix product."""
    of_differences, of_shared = weights.reshape(2, -1)
    roots = np.sqrt(enrolments) * (of_shared - 2 * of_differences)
    rows = np.column_stack([enrolments @ of_differences, np.ones(len(enrolments)), roots])
    return np.asarray(rows @ np.column_stack([np.ones(len(tests)), tests @ of_differences, np.sqrt(tests)]).T)


def trial_terms(enrolments: SideInformation, tests: SideInformation, longest: Floats) -> Floats:
    """[trials, terms] d and then q, where row i of both sides makes trial i."""
    durations = _duration_term(enrolments.seconds, longest[0]), _duration_term(tests.seconds, longest[1])
    first, second = np.sqrt(enrolments.measures), np.sqrt(tests.measures)
    return np.column_stack([*durations, (first - second) ** 2, first * second])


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
