"""The scored trials that a calibration is fitted on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from crossvoice.arrays import Bools, Floats, Ints
from crossvoice.calibration.transform import DURATION_TERMS, Calibration, SideInformation, trial_terms
from crossvoice.corpus.key import as_key

_LONGEST_SHARE = 0.98  # Judgement: the longest 2 % of recordings are too few to learn the effect of duration from
_MOST_LOG_GAIN = 30.0  # No fit ends near this, but the optimiser's trial steps can pass it and overflow.


class Setting(IntEnum):
    """Where the two sides of a trial were heard."""

    RECORDED = 0  # as the corpus has them
    APART = 1  # one in a simulated studio, and the other elsewhere
    ONE_STUDIO = 2  # both in the same simulated studio


def setting_of(enrolment_studios: Ints, test_studios: Ints) -> Ints:
    """The `Setting` of sides that were heard in the studios with these numbers, or in none with -1."""
    in_a_studio = np.maximum(enrolment_studios, test_studios) >= 0
    return np.asarray(in_a_studio * (Setting.APART + (enrolment_studios == test_studios)))


@dataclass(frozen=True)
class LabelledTrials:
    """Scored trials with their key and side information, one row each."""

    scores: Floats  # [trials, systems]
    enrolments: SideInformation
    tests: SideInformation
    is_target: Bools
    speakers: Ints  # [trials, 2] a number for each side's speaker
    takes: Ints  # [trials, 2] a number for each side's stretch of speech
    populations: Ints  # [trials] a number for the population that both speakers are of
    studios: Ints  # [trials, 2] the number of the simulated studio that each side was heard in, or -1
    weights: Floats  # [trials] relative to the other targets, or non-targets

    def __post_init__(self) -> None:
        object.__setattr__(self, "is_target", as_key(self.is_target, len(self.scores)))

    @classmethod
    def joined(cls, parts: Sequence["LabelledTrials"]) -> "LabelledTrials":
        """Concatenate lists that share no speaker, renumbering their speakers and takes so that none clash."""
        spacing = 1 + max(int(part.takes.max(initial=0)) for part in parts)
        apart = [
            replace(part, speakers=part.speakers + i * spacing, takes=part.takes + i * spacing)
            for i, part in enumerate(parts)
        ]
        columns = {name: [vars(part)[name] for part in apart] for name in vars(parts[0])}
        enrolments, tests = (SideInformation.joined(columns.pop(name)) for name in ("enrolments", "tests"))
        return cls(
            enrolments=enrolments, tests=tests, **{name: np.concatenate(column) for name, column in columns.items()}
        )

    def __getitem__(self, rows: Ints) -> "LabelledTrials":
        return LabelledTrials(**{name: column[rows] for name, column in vars(self).items()})

    @property
    def settings(self) -> Ints:
        """[trials] the `Setting` of each."""
        return setting_of(*self.studios.T)

    @property
    def conditions(self) -> Ints:
        """[trials, 2] the most probable condition of the enrolment and of the test."""
        return np.stack([side.conditions.argmax(axis=1) for side in (self.enrolments, self.tests)], 1).astype(np.int16)

    @property
    def seconds(self) -> Floats:
        """[trials] the speech of the shorter side."""
        return np.minimum(self.enrolments.seconds, self.tests.seconds).astype(np.float32)

    @property
    def longest(self) -> Floats:
        """[2] the seconds of enrolment and of test up to which the trials show the effect of duration."""
        return np.array([np.quantile(side.seconds, _LONGEST_SHARE) for side in (self.enrolments, self.tests)])

    def pairs(self) -> Floats:
        """[trials, conditions^2] the probability of each pair of conditions."""
        outer = self.enrolments.conditions[:, :, None] * self.tests.conditions[:, None, :]
        return outer.reshape(len(outer), -1).astype(np.float64)

    def llrs(self, calibration: Calibration) -> Floats:
        """[trials] the unbounded LLRs that this calibration gives."""
        terms = trial_terms(self.enrolments, self.tests, calibration.longest)
        return listed_llrs(calibration, self.scores, self.pairs(), terms).llrs


class ListedLlrs(NamedTuple):
    """The LLRs of a list of trials, with the parts of the formula that their gradient needs. All are [trials]."""

    llrs: Floats
    line: Floats
    duration_gain: Floats
    quality_gain: Floats


def listed_llrs(calibration: Calibration, scores: Floats, pairs: Floats, terms: Floats) -> ListedLlrs:
    """The formula of `Calibration`, for the `scores`, `pairs` of conditions and `terms` of a list of trials."""
    tables = pairs @ np.vstack([calibration.offsets[None], calibration.slopes]).reshape(-1, pairs.shape[1]).T
    line = tables[:, 0] + np.einsum("ts,ts->t", tables[:, 1:], scores)
    duration_gain = np.exp(np.minimum(terms[:, :DURATION_TERMS] @ calibration.gains, _MOST_LOG_GAIN))
    quality_gain = np.exp(terms[:, DURATION_TERMS:] @ calibration.quality_gains)
    shift = terms @ np.append(calibration.shifts, calibration.quality_shifts)
    llrs = quality_gain * (duration_gain * line + shift) + calibration.constant
    return ListedLlrs(llrs, line, duration_gain, quality_gain)
