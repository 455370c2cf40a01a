"""Trial lists: which enrolment meets which test and, in a key, whether they are one speaker."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from crossvoice.arrays import Bools, Ints
from crossvoice.corpus.columns import Column, ListFile, write_columns
from crossvoice.corpus.key import as_key
from crossvoice.corpus.layout import is_header, trial_columns
from crossvoice.corpus.limits import MAX_PAIRS
from crossvoice.corpus.text import SHOWN_ITEMS, some_of
from crossvoice.errors import CrossvoiceError
from crossvoice.runtime.progress import note


@dataclass(frozen=True, eq=False)
class Trials:
    """A trial list. Trial i sets `enroll_ids[enroll[i]]` against `test_ids[test[i]]`, and `is_target` is its key.

    The key may be booleans or 0 and 1, and anything else raises `CrossvoiceError`. `select` gives some of the trials.

    >>> len(cv.Trials(["ana"], ["call-1", "call-2"], np.array([0, 0]), np.array([0, 1]), is_target=[1, 0]))
    2
    """

    enroll_ids: Sequence[str]  # distinct
    test_ids: Sequence[str]  # distinct
    enroll: Ints  # [n]
    test: Ints  # [n]
    is_target: Bools | None = None  # [n]

    def __post_init__(self) -> None:
        if self.is_target is not None:
            object.__setattr__(self, "is_target", as_key(self.is_target, len(self)))

    def __len__(self) -> int:
        return len(self.enroll)

    def pair_codes(self) -> Ints:
        """[n] numbers that are equal where the trials are."""
        return self.enroll.astype(np.int64) * len(self.test_ids) + self.test

    def select(self, kept: Bools) -> "Trials":
        """Some of the trials, with only the ids that they use."""
        enrolled, enroll = np.unique(self.enroll[kept], return_inverse=True)
        tested, test = np.unique(self.test[kept], return_inverse=True)
        key = None if self.is_target is None else self.is_target[kept]
        return Trials([self.enroll_ids[i] for i in enrolled], [self.test_ids[i] for i in tested], enroll, test, key)

    def named(self, rows: Ints) -> str:
        """The first few of these trials, for a message."""
        pairs = [f"{self.enroll_ids[self.enroll[i]]} {self.test_ids[self.test[i]]}" for i in rows[:SHOWN_ITEMS]]
        return some_of(pairs, len(rows))

    def repeats(self) -> tuple[Ints, Ints]:
        """The rows that repeat a trial, and for each the row that last held it."""
        codes = self.pair_codes()
        ordered = codes if (codes[1:] >= codes[:-1]).all() else np.sort(codes)
        at = np.flatnonzero(ordered[1:] == ordered[:-1])
        order = np.argsort(codes, kind="stable") if len(at) else np.empty(1, np.intp)
        return order[at + 1], order[at]


def all_pairs(enroll_ids: Sequence[str], test_ids: Sequence[str]) -> Trials:
    """The first enrolment against every test, then the second, and so on. More than `MAX_PAIRS` are refused."""
    enrolments, tests = len(enroll_ids), len(test_ids)
    if enrolments * tests > MAX_PAIRS:
        raise CrossvoiceError(
            f"{enrolments:,} enrolments and {tests:,} tests make {enrolments * tests:,} pairs, and the limit is "
            f"{MAX_PAIRS:,}. Name the pairs that matter with `trials=`, or score the tests in parts."
        )
    enroll, test = np.indices((enrolments, tests), np.int32).reshape(2, -1)
    return Trials(enroll_ids, test_ids, enroll, test)


def read_trials(path: Path | str) -> Trials:
    """Read a list in Kaldi's, VoxCeleb's or a NIST SRE layout, with or without its key.

    Repeated trials are named and kept, as published results count every line of a list. Raises `CrossvoiceError` for a
    malformed line, or a trial that is both target and non-target.

    >>> cv.read_trials("trials.txt").is_target.dtype
    dtype('bool')
    """
    file = ListFile.open(Path(path), is_header)
    enroll, test, key = trial_columns(file, file.read()[0])
    trials = Trials(enroll.values, test.values, enroll.codes, test.codes, key)
    later, earlier = trials.repeats()
    if key is not None and len(clashes := later[key[later] != key[earlier]]):
        raise CrossvoiceError(
            f"{path} repeats trials as both target and nontarget: {trials.named(clashes)}. Keep one of each."
        )
    if len(later):
        note(f"{path} has repeated trials, which count once for each line: {trials.named(later)}.")
    return trials


def write_trials(path: Path | str, trials: Trials, *, overwrite: bool = False) -> None:
    """Write Kaldi's layout: `enroll-id test-id`, then `target` or `nontarget` if there is a key.

    >>> cv.write_trials("targets.txt", trials.select(trials.is_target))
    """
    columns = id_columns(trials)
    if trials.is_target is not None:
        columns.append(Column(("nontarget", "target"), trials.is_target.astype(np.uint8)))
    write_columns("trials", Path(path), columns, overwrite=overwrite)


def id_columns(trials: Trials) -> list[Column]:
    """The enrolment and test ids of the trials, as columns to write."""
    return [Column(trials.enroll_ids, trials.enroll), Column(trials.test_ids, trials.test)]
