"""The non-target trials that thresholds are set on."""

import math

import numpy as np

from crossvoice.arrays import Bools, Floats, Ints
from crossvoice.runtime.records import Record

SHORT_SECONDS = 7.0  # Judgement: trials whose shorter side is under this get thresholds of their own
FEWEST_SIMILAR = 300  # Judgement: a threshold is set on no fewer non-target trials of a case's own kind

_ALLOWANCE = 2.5  # Judgement: no one collection may have over this many times the false-accept rate,
_FEWEST_IN_A_COLLECTION = 200  # if it has this many trials to show that
_FALSE_ACCEPTS_TO_SEE = 5  # Judgement: a rate that would give fewer false accepts than this is extrapolated


class Strangers(Record, frozen=True):
    """Cross-validated non-target trials: as recorded, in simulated studios, and with an assumed likeness."""

    llrs: Floats  # [trials] unbounded
    collections: Ints  # [trials] a number for each real or assumed collection, and one below 0 for each studio
    conditions: Ints  # [trials, 2] the most probable condition of the enrolment and of the test
    short: Bools  # [trials] whether a side has less than `SHORT_SECONDS` of speech
    poor: Bools  # [trials] whether a side is of worse quality than the calibration corpus has

    def __getitem__(self, rows: Bools) -> "Strangers":
        return Strangers(*(getattr(self, name)[rows] for name in self.__struct_fields__))

    def __add__(self, other: "Strangers") -> "Strangers":
        return Strangers(*(np.concatenate([getattr(self, n), getattr(other, n)]) for n in self.__struct_fields__))

    def threshold(self, rate: float, enrolment: int, test: int, *, short: bool, poor: bool) -> float:
        """The unbounded LLR that a share `rate` of the trials like a case exceed.

        It is raised until neither any collection nor the median studio has much more than that, and is never below 0.
        """
        pair = (self.conditions[:, 0] == enrolment) & (self.conditions[:, 1] == test)
        length, quality = self.short == short, self.poor == poor
        kinds = quality & pair & length, quality & pair, quality & length
        rows = next((kind for kind in kinds if np.count_nonzero(kind) >= FEWEST_SIMILAR), quality | ~quality.any())
        llrs, collections = self.llrs[rows], self.collections[rows]
        numbers, sizes = np.unique(collections, return_counts=True)

        def levels(chosen: Bools) -> list[float]:
            return [_exceeded_by(_ALLOWANCE * rate, llrs[collections == number]) for number in numbers[chosen]]

        # Studios are drawn at random, and the worst would set the threshold for all speech that sounds clean.
        of_studios = levels((numbers < 0) & (sizes >= _FEWEST_IN_A_COLLECTION / 2))
        pooled = llrs if poor or np.count_nonzero(collections >= 0) < FEWEST_SIMILAR else llrs[collections >= 0]
        of_others = levels((numbers >= 0) & (sizes >= _FEWEST_IN_A_COLLECTION))
        return max(0.0, _exceeded_by(rate, pooled), *of_others, float(np.median(of_studios or [0])))


def _exceeded_by(rate: float, llrs: Floats) -> float:
    """The LLR that a share `rate` of these non-target LLRs exceed.

    Where they are too few to show that rate, it rises by log 10 for each tenfold fall in the rate. That follows
    Markov's bound for a true likelihood ratio: P(LR > x) <= 1 / x among non-targets.
    """
    shown = min(0.5, max(rate, _FALSE_ACCEPTS_TO_SEE / len(llrs)))
    return float(np.quantile(llrs, 1 - shown)) + max(0.0, math.log(shown / rate))
