"""Adapting a calibrator to a reference population: a few strangers, with one recording each and no target trials.

An LLR's surprise is its excess over what strangers usually get in such a trial. A trial's

    correction = level + share * (excess(enrolment) + excess(test))

is what its sides would get merely for belonging to the population. `level` is the mean surprise between members. A
side's excess is how much more like its nearest members it is than a member is: Wu's cohort, put to scores. The
corrected LLRs are then scaled for the spread that is left among the members, and the room left up to a target's.

The level and the spread come from the more alike half of the pairs. Members are often of both sexes, and the strangers
who matter are of one.
"""

from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from crossvoice.arrays import Floats, Ints
from crossvoice.calibration.calibrator import Calibrator, usual_quality
from crossvoice.calibration.regression import Regression
from crossvoice.calibration.transform import SideInformation
from crossvoice.runtime.records import Record

FEWEST_RECORDINGS = 10  # Judgement: the mean of fewer strangers adds more error than it removes
FEWEST_MEMBERS = 7  # Judgement: different people, once those who repeat are counted once

# Judgement: these were compared on training collections, each given 12 members, and values near them did as well.
_COHORT_SHARE = 0.25  # of the members, the nearest
_OWN_SHARE = 0.4  # of a side's excess; all of it would punish a true speaker for being typical
_TARGET_LOSSES = np.linspace(0, 0.55, 4)  # shares of their room that targets lose, in turn, as no trial shows theirs

# Judgement: all of these.
_LIKENESS = -0.25, 0.7  # the limits of the share of the way to a target's LLR that the members are taken to cover
_TYPICAL_TARGET = 0.85  # of that way
_PRIOR_MEMBERS = 5  # the general spread counts as much as the spread among this many members
_WIDENING = 0.12  # of the spread, for each member that repeats leave the population short of
_STEEPEST = 1.5  # of the final scaling
_MOST_FITTED = 20_000  # trials


class Correction(Record, frozen=True):
    """What is needed, besides a trial's LLRs against the members, to find its correction."""

    expected: Regression  # a stranger's LLR, from the pair of conditions and 1 / sqrt(the shorter side's seconds)
    level: float  # the mean surprise between members
    closeness: float  # the mean surprise between a member and the nearest others
    ceiling: float  # a higher surprise is taken to be of one person, and is cut to this
    slope: float  # of the final scaling

    def __call__(self, to_members: Floats, from_members: Floats) -> tuple[Floats, Floats]:
        """Scaled corrections and their standard errors, from surprises [enrolments, members] and [members, tests]."""
        rows, columns = np.minimum(to_members, self.ceiling), np.minimum(from_members.T, self.ceiling)
        own = np.add.outer(_excess(rows, self.closeness), _excess(columns, self.closeness))
        errors = np.add.outer(rows.std(axis=1), columns.std(axis=1)) / (len(from_members) - 1) ** 0.5
        return self.slope * (self.level + _OWN_SHARE * own), self.slope * _OWN_SHARE * errors


@dataclass(frozen=True)
class Expectation:
    """The LLRs that strangers and targets got in a general calibrator's trials."""

    calibrator: Calibrator
    of_strangers: Regression
    of_targets: Regression

    @classmethod
    def of(cls, calibrator: Calibrator) -> "Expectation":
        """Regress both on the conditions and the duration."""
        design, llrs = _design(calibrator), calibrator.llrs[:, None].astype(float)
        kinds = ~calibrator.is_target, calibrator.is_target
        return cls(calibrator, *(Regression.fitted(design[rows], llrs[rows]) for rows in kinds))

    def room(self, members: SideInformation) -> float:
        """How far a target's LLR lies above a stranger's, in trials like those between the members."""
        targets, strangers = (expected_llrs(line, members, members) for line in (self.of_targets, self.of_strangers))
        return max(float(np.mean(targets - strangers)), 1e-6)


def expected_llrs(expected: Regression, enrolments: SideInformation, tests: SideInformation) -> Floats:
    """[enrolments, tests] the value of a regression that `Expectation` has fitted."""
    *table, per_shortness = expected.coefficients[:, 0]
    by_conditions = enrolments.conditions @ np.reshape(table, (tests.conditions.shape[1], -1)) @ tests.conditions.T
    shortness = np.minimum.outer(enrolments.seconds, tests.seconds) ** -0.5
    return np.asarray(by_conditions + per_shortness * shortness + expected.intercepts[0])


def different_people(surprises: Floats, room: float) -> Ints:
    """Which recordings to keep, so that no two are one person's, from their surprises [recordings, recordings]."""
    kept, both_ways = np.arange(len(surprises)), (surprises + surprises.T) / 2
    while len(kept) > 2:
        among = both_ways[np.ix_(kept, kept)]
        excess = np.where(np.eye(len(kept), dtype=bool), 0, np.maximum(among - _ceiling(among, room), 0))
        if not excess.any():
            break
        kept = np.delete(kept, excess.sum(axis=1).argmax())
    return kept


def adapt(expectation: Expectation, surprises: Floats, members: SideInformation) -> tuple[Calibrator, Correction]:
    """The calibrator for corrected LLRs, from the surprises [members, members] between different people."""
    general, room, everyone = expectation.calibrator, expectation.room(members), np.arange(len(surprises))
    design, targets = _design(general), general.is_target
    usual = expectation.of_strangers(design)[:, 0]
    residuals = general.llrs - usual
    population_means = np.bincount(general.populations, residuals * ~targets) / np.maximum(
        1, np.bincount(general.populations, ~targets)
    )
    residuals -= population_means[general.populations] * ~targets
    nearest = _highest(residuals[general.trials_like(members) & ~targets])
    residuals -= nearest.mean() * ~targets
    usual_variance = nearest.var() + 1e-12

    def as_among(kept: Ints) -> Floats:
        """The general trials' LLRs, as they would be after correction among these members."""
        among = surprises[np.ix_(kept, kept)]
        likeness = np.clip(_level(among) / room, *_LIKENESS)
        variance = len(kept) * np.mean(_highest(_held_out(among)) ** 2) / usual_variance + _PRIOR_MEMBERS
        spread = np.sqrt(variance / (len(kept) + _PRIOR_MEMBERS))
        spread *= 1 + _WIDENING * max(0, FEWEST_RECORDINGS - len(everyone))
        kept_room = (1 - likeness) * (1 - np.resize(_TARGET_LOSSES, len(usual)))
        return np.asarray(usual + residuals * np.where(targets, kept_room, spread))

    llrs, count = as_among(everyone), len(general.replicates)
    slope, offset = _line(llrs, general)
    replicates = (
        replicate.scaled(*_line(as_among(everyone[everyone % count != group]), general))
        for group, replicate in enumerate(general.replicates)
    )
    adapted = replace(
        general,
        calibration=general.calibration.scaled(slope, offset),
        replicates=tuple(replicates),
        llrs=(slope * llrs + offset).astype(np.float32),
        populations=np.zeros_like(general.populations),
        usual_quality=np.maximum(general.usual_quality, usual_quality(members.measures)),
        hard_strangers=None,
    )
    poor = general.strangers[general.strangers.poor]
    adapted = replace(adapted, hard_strangers=adapted.strangers + replace(poor, llrs=slope * poor.llrs + offset))
    landmarks = _level(surprises), _closeness(surprises), _ceiling(surprises, room)
    return adapted, Correction(expectation.of_strangers, *landmarks, slope)


def _design(calibrator: Calibrator) -> Floats:
    count = len(calibrator.calibration.offsets)
    pairs = np.eye(count**2, dtype=np.float32)[calibrator.conditions[:, 0] * count + calibrator.conditions[:, 1]]
    return np.column_stack([pairs, calibrator.seconds.astype(float) ** -0.5])


def _off_diagonal(square: Floats) -> Floats:
    return np.asarray(square[~np.eye(len(square), dtype=bool)])


def _highest(values: Floats, share: float = 0.5) -> Floats:
    """This share of the values along the last axis."""
    return np.sort(values, axis=-1)[..., -max(1, round(share * values.shape[-1])) :]


def _level(surprises: Floats) -> float:
    return float(_highest(_off_diagonal(surprises).reshape(len(surprises), -1)).mean())


def _closeness(surprises: Floats) -> float:
    return float(_highest(_off_diagonal(surprises).reshape(len(surprises), -1), _COHORT_SHARE).mean())


def _excess(with_members: Floats, closeness: float) -> Floats:
    """[sides] from surprises [sides, members]. It is never negative: to be unlike the members must earn nothing."""
    return np.asarray(np.maximum(_highest(with_members, _COHORT_SHARE).mean(axis=1) - closeness, 0))


def _held_out(surprises: Floats) -> Floats:
    """Each pair's surprise, less its correction from all the other members."""
    count, (first, second) = len(surprises), np.nonzero(1 - np.eye(len(surprises)))
    others = (np.arange(count) != first[:, None]) & (np.arange(count) != second[:, None])
    sides = (side[others].reshape(-1, count - 2) for side in (surprises[first], surprises.T[second]))
    own = sum(_excess(side, _closeness(surprises)) for side in sides)
    return np.asarray(surprises[first, second] - _level(surprises) - _OWN_SHARE * own)


def _ceiling(surprises: Floats, room: float) -> float:
    """The surprise above which a pair is one person's: Tukey's fence, or a typical target's if that is lower.

    It always lies well above the median, by the spread of the lower half, which people who repeat do not reach.
    """
    low, median, high = np.quantile(_off_diagonal(surprises), [0.25, 0.5, 0.75])
    fence = high + 1.5 * (high - low)
    return float(max(min(fence, _TYPICAL_TARGET * room), median + 3 * (median - low), (median + room) / 2))


def _line(llrs: Floats, calibrator: Calibrator) -> tuple[float, float]:
    """The slope and offset that calibrate these LLRs of the calibrator's trials, drawn a little towards 1 and 0."""
    from scipy.optimize import minimize

    step = 1 + len(llrs) // _MOST_FITTED
    kinds = [(llrs[calibrator.is_target == kind][::step], sign) for kind, sign in ((True, 1), (False, -1))]

    def cost(line: Floats) -> float:
        loss = sum(np.logaddexp(0, -sign * (line[0] * values + line[1])).mean() for values, sign in kinds)
        return float(loss + ((line[0] - 1) ** 2 + (line[1] / 10) ** 2) / 1000)

    slope, offset = minimize(cost, [1.0, 0.0], bounds=[(1e-3, _STEEPEST), (None, None)]).x
    return float(slope), float(offset)
