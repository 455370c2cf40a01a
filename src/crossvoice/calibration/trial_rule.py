"""The one rule for which pairs of recordings make a fair trial."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from crossvoice.arrays import Bools, Ints


@dataclass(frozen=True)
class TrialRule:
    """Labels of some recordings. Every array is [recordings], with numbers that are equal where the labels are."""

    speakers: Ints
    differing: Sequence[Ints]  # such as the session: one speaker's recordings that share one are too easy to match
    matching: Sequence[Ints] = ()  # such as the sex: recordings that differ in one are too easy to tell apart

    def key(self, enrolled: Ints, tested: Ints) -> tuple[Bools, Bools]:
        """Which pairs [enrolled, tested] of these recordings are trials, and which are of one speaker."""

        def equal(labels: Ints) -> Bools:
            return np.equal.outer(labels[enrolled], labels[tested])

        is_target = equal(self.speakers)
        too_alike = is_target & np.any([equal(labels) for labels in self.differing], axis=0)
        return np.all([~too_alike, *map(equal, self.matching)], axis=0), is_target
