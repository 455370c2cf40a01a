"""Rank normalisation (Stolcke, Kajarekar and Ferrer, 2008): a value becomes its rank among the background's."""

import numpy as np
from msgspec.structs import replace

from crossvoice.arrays import Floats, Ints
from crossvoice.backend.rows import Rows
from crossvoice.runtime.compiled import kernel
from crossvoice.runtime.records import Record

LEVELS = 63  # Judgement: quantiles kept of a feature that has more values


class RankTable(Record, frozen=True):
    """The quantiles of each feature over the background vectors."""

    quantiles: Floats  # each feature's in rising order, one feature after another
    starts: Ints  # [features + 1]

    def normalised(self, rows: Rows) -> Rows:
        """Each value as its mid-rank, between 0 and 1. What a sparse row lacks stays 0, so it stays sparse."""
        columns = np.tile(np.arange(rows.width, dtype=np.int32), len(rows)) if rows.columns is None else rows.columns
        return replace(rows, values=_ranks(rows.values, columns, self.quantiles, self.starts))

    def centred(self, rows: Rows) -> Floats:
        """The ranks [rows, features] of dense rows less 0.5, so that they have the zero mean that NAP needs."""
        return np.asarray(self.normalised(rows).matrix - np.float32(0.5))


def train_ranks(background: Rows) -> RankTable:
    """Keep up to `LEVELS` evenly spaced quantiles of each feature of the background vectors."""
    if background.columns is None:
        ordered, counts = np.sort(background.matrix.T).ravel(), np.full(background.width, len(background))
    else:
        ordered = background.values[np.lexsort((background.values, background.columns))]
        counts = np.bincount(background.columns, minlength=background.width)
    kept = np.minimum(counts, LEVELS)
    starts = np.append(0, np.cumsum(kept))
    feature = np.repeat(np.arange(len(kept)), kept)
    shares = (np.arange(len(feature)) - starts[feature] + 0.5) / kept[feature]
    return RankTable(ordered[(np.cumsum(counts) - counts)[feature] + (shares * counts[feature]).astype(int)], starts)


@kernel
def _ranks(values: Floats, columns: Ints, quantiles: Floats, starts: Ints) -> Floats:
    ranks = np.empty(len(values), np.float32)
    for i in range(len(values)):
        own, value, half_ranks = quantiles[starts[columns[i]] : starts[columns[i] + 1]], values[i], np.int32(1)
        for k in range(len(own)):
            half_ranks += np.int32(own[k] < value) + np.int32(own[k] <= value)
        ranks[i] = half_ranks / (2 * len(own) + 2)
    return ranks
