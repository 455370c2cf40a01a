"""A linear transform under which diagonal Gaussians fit best: MLLT, or semi-tied covariance (Gales, 1999)."""

import numpy as np

from crossvoice.arrays import Floats, Ints

_RIDGE = 1e-4  # Judgement: this share of each dimension's variance keeps a covariance invertible


def class_covariances(frames: Floats, classes: Ints) -> tuple[Floats, Floats]:
    """Counts [classes] and covariances [classes, dimensions, dimensions] of the classes that have frames."""
    members = [frames[classes == label].astype(np.float64) for label in np.unique(classes)]
    ridge = _RIDGE * np.diag(frames.var(axis=0) + 1e-6)
    covariances = [np.atleast_2d(np.cov(rows, rowvar=False, bias=True)) + ridge for rows in members]
    return np.array([len(rows) for rows in members], float), np.array(covariances)


def semi_tied_transform(counts: Floats, covariances: Floats, iterations: int = 20) -> Floats:
    """The MLLT matrix A that maximises sum_c n_c (log |det A| - log det diag(A S_c A') / 2), row by row."""
    transform = np.eye(covariances.shape[1])
    for _ in range(iterations):
        for i in range(len(transform)):
            variances = covariances @ transform[i] @ transform[i]
            weighted = np.tensordot(counts / variances, covariances, 1)
            cofactors = np.linalg.inv(transform)[:, i]
            row = np.linalg.solve(weighted, cofactors)
            transform[i] = row * np.sqrt(counts.sum() / (cofactors @ row))
    return transform


def discriminant_transform(frames: Floats, classes: Ints, dimensions: int) -> Floats:
    """LDA down to so many dimensions and then MLLT, as one matrix [dimensions, the frames' dimensions]."""
    from scipy.linalg import eigh

    counts, covariances = class_covariances(frames, classes)
    within = np.tensordot(counts / counts.sum(), covariances, 1)
    lda = eigh(np.cov(frames, rowvar=False), within)[1][:, ::-1][:, :dimensions].T
    # A class with few frames has a flat covariance, which MLLT would chase.
    smoothed = (counts[:, None, None] * covariances + len(within) * within) / (counts[:, None, None] + len(within))
    return np.asarray(semi_tied_transform(counts, lda @ smoothed @ lda.T) @ lda)
