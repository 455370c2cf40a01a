"""Speaker model synthesis (Wu, Zheng and Xu, 2006), for GMM means and for embeddings alike.

A model is held as its offset from its condition's mean. Equation 1 adds the difference of two condition
means to a model, so it leaves the offset as it is; equations 2 and 3 hold because an offset is always used
with the weights and variances of its condition's UBM. Equation 5 moves the offset as the nearest cohort
speakers' offsets move.
"""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from crossvoice.arrays import Floats, Ints
from crossvoice.runtime.records import Record

# (condition, offsets, other offsets) -> distances [offsets, other offsets]
Distance = Callable[[int, Sequence[Floats], Sequence[Floats]], Floats]
# A speaker's real models: condition -> (offset, the amount of speech behind it)
ConditionModels = Mapping[int, tuple[Floats, float]]


class Cohort(Record, frozen=True):
    """The universal cohort set: speakers with a model in each condition that they were recorded in."""

    speakers: tuple[str, ...]
    rows: Ints  # [speakers, conditions] into `offsets`; -1 where a speaker has no model
    offsets: Floats  # [models, ...]
    size: int  # N, the size of each speaker's own subset

    @classmethod
    def of(cls, keys: Sequence[tuple[str, int]], offsets: Floats, conditions: int, size: int) -> "Cohort":
        """A cohort from the (speaker, condition) of each offset."""
        speakers, codes = np.unique([speaker for speaker, _ in keys], return_inverse=True)
        rows = np.full((len(speakers), conditions), -1)
        rows[codes, [condition for _, condition in keys]] = np.arange(len(keys))
        return cls(tuple(speakers.tolist()), rows, offsets.astype(np.float32, copy=False), size)

    def shifts(
        self, source: int, offsets: Sequence[Floats], speakers: Sequence[str | None], distance: Distance
    ) -> dict[int, Floats]:
        """The second term of equation 5, [offsets, ...], for each condition that the cohort links to `source`.

        Only cohort speakers recorded in both conditions count, and never the speaker being synthesised.
        """
        present = self.rows >= 0
        members = np.flatnonzero(present[:, source] & (present.sum(axis=1) > 1))
        if not len(members):
            return {}
        distances = distance(source, offsets, [self.offsets[row] for row in self.rows[members, source]])
        is_other = np.array(speakers, object)[:, None] != np.array(self.speakers, object)[members]
        shifts = {}
        for target in np.flatnonzero(present[members].any(axis=0)).tolist():
            if target != source:
                linked = present[members, target]
                shares = _nearest(np.where(is_other, distances, np.inf)[:, linked], self.size)
                weights = np.zeros((len(offsets), len(self.offsets)), np.float32)
                weights[:, self.rows[members[linked], target]] = shares
                weights[:, self.rows[members[linked], source]] = -shares
                shifts[target] = np.tensordot(weights, self.offsets, 1)
        return shifts


def synthesise(
    enrolled: Sequence[ConditionModels],
    speakers: Sequence[str | None],
    conditions: int,
    cohort: Cohort | None,
    distance: Distance,
) -> list[Floats]:
    """Each speaker's offsets in every condition, [conditions, ...].

    A real model is used where there is one, which is the paper's upper bound. Elsewhere the models
    synthesised from each real one are averaged by their amounts of speech. With no cohort this is equation 1.
    """
    models = [np.zeros((conditions, *next(iter(real.values()))[0].shape), np.float32) for real in enrolled]
    for source in range(conditions):
        owners = [i for i, real in enumerate(enrolled) if source in real]
        incomplete = [i for i in owners if len(enrolled[i]) < conditions]
        for i in owners:
            models[i][source] = enrolled[i][source][0]
        offsets, names = [models[i][source] for i in incomplete], [speakers[i] for i in incomplete]
        shifts = cohort.shifts(source, offsets, names, distance) if cohort and incomplete else {}
        for position, i in enumerate(incomplete):
            offset, amount = enrolled[i][source]
            share = amount / sum(speech for _, speech in enrolled[i].values())
            for target in set(range(conditions)) - set(enrolled[i]):
                models[i][target] += share * (offset + shifts[target][position] if target in shifts else offset)
    return models


def _nearest(distances: Floats, size: int) -> Floats:
    """Rows of weights that average the `size` nearest finite entries; all zero if there are none."""
    chosen = np.zeros(distances.shape, np.float32)
    np.put_along_axis(chosen, np.argsort(distances, axis=1, kind="stable")[:, :size], 1, axis=1)
    chosen[np.isinf(distances)] = 0
    return np.asarray(chosen / np.maximum(chosen.sum(axis=1, keepdims=True), 1))
