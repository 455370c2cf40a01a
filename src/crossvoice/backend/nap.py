"""Nuisance attribute projection (Solomonoff, Campbell and Boardman, 2005)."""

import numpy as np

from crossvoice.arrays import Floats, Ints
from crossvoice.backend.vectors import group_means


def nuisance_directions(vectors: Floats, speakers: Ints, count: int, seed: int) -> Floats:
    """Orthonormal rows along which recordings of one speaker differ most: `count`, or as many as the data show."""
    from sklearn.utils.extmath import randomized_svd

    distinct, means, rows = group_means(vectors, speakers)
    count = min(count, (len(vectors) - len(distinct)) // 2, vectors.shape[1] - 1)
    if not count:
        return np.empty((0, vectors.shape[1]), np.float32)
    residuals = means.astype(np.float32)[rows]
    residuals -= vectors
    return np.ascontiguousarray(randomized_svd(residuals, count, n_iter=4, random_state=seed)[2])


def project_out(vectors: Floats, directions: Floats) -> Floats:
    """(I - U U') x for each row."""
    return np.asarray(vectors - (vectors @ directions.T) @ directions)
