"""Estimating pair PLDA from moments, with its regularisation chosen by cross-validation over speakers."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache

import numpy as np

from crossvoice.arrays import Floats, Ints
from crossvoice.backend.plda import Plda
from crossvoice.backend.vectors import LabelledVectors, class_means, group_means, length_normalise

_MOST_JOINT_DIMENSIONS = 3072  # Judgement: conditions x dimensions; past this the vectors are reduced by PCA
_UNSEEN_WITHIN_SHARE = 0.3  # Judgement: within-speaker variance assumed when nobody was recorded twice
_UNSEEN_CORRELATION = 0.6  # Judgement: assumed between conditions that share no speaker
_RESIDUAL_FLOOR = 0.01  # Judgement: as a share of the total variance, in every direction
# Judgement: the grid from which cross-validation chooses for each model, and where `guess` starts on it.
_CANDIDATES = {
    "between_shrinkage": (0.05, 0.2, 0.4, 0.6, 0.8, 1.0),
    "speaker_share": (0.35, 0.5, 0.65, 0.8, 0.9, 0.97),
    "within_shrinkage": (0.05, 0.25, 0.5, 0.75, 1.0),
}


@dataclass(frozen=True)
class Regularisation:
    """How PLDA's covariances are regularised.

    With both shrinkages at 1 and one condition, PLDA ranks trials as the cosine does.
    """

    between_shrinkage: float  # how far speakers' covariances move towards a scaled identity
    within_shrinkage: float  # the same for the covariance of one speaker's recordings
    speaker_share: float  # of what training speakers' recordings have in common, the part that lasts to another day

    @classmethod
    def guess(cls, data: LabelledVectors) -> "Regularisation":
        """Where the search starts: the fewer speakers for each dimension, the more shrinkage."""
        scarcity = 1 / (1 + len(np.unique(data.speakers)) / data.vectors.shape[1])
        return cls(min(_CANDIDATES["between_shrinkage"], key=lambda value: abs(value - scarcity)), 0.5, 0.8)


@dataclass(frozen=True)
class Moments:
    """The means and the between- and within-speaker covariances of the training vectors, by condition."""

    means: Floats  # [conditions, dimensions]
    basis: Floats  # [dimensions, kept] in which the covariances are held
    between: Floats  # [conditions, conditions, kept, kept] of one speaker's mean directions
    shared: Ints  # [conditions, conditions] the speakers behind each
    within: Floats  # [conditions, kept, kept]


def measure_moments(data: LabelledVectors) -> Moments:
    """The moments of embeddings after centring on their condition's mean, length normalisation and PCA."""
    conditions = data.condition_count
    means = class_means(data.vectors, data.conditions, conditions)
    directions = length_normalise(data.vectors - means[data.conditions]).astype(float)
    basis = np.linalg.eigh(directions.T @ directions)[1][:, -(_MOST_JOINT_DIMENSIONS // conditions) :]
    directions = directions @ basis
    # What a whole population shares, such as its studio, is no evidence of one speaker.
    _, domain_means, domain_of = group_means(directions, data.populations * conditions + data.conditions)
    directions -= domain_means[domain_of]
    speakers = np.unique(data.speakers, return_inverse=True)[1]
    groups, centres, group_of = group_means(directions, speakers * conditions + data.conditions)

    table = np.zeros((speakers.max() + 1, conditions, basis.shape[1]))
    present = np.zeros(table.shape[:2], int)
    table[np.divmod(groups, conditions)], present[np.divmod(groups, conditions)] = centres, 1
    shared = present.T @ present
    between = np.tensordot(table, table, (0, 0)).transpose(0, 2, 1, 3) / np.maximum(shared, 1)[:, :, None, None]

    residuals, within = directions - centres[group_of], []
    for condition in range(conditions):
        rows = residuals[data.conditions == condition]
        # One imagined recording keeps this defined where nobody was recorded twice.
        prior = _UNSEEN_WITHIN_SHARE / basis.shape[1] * np.eye(basis.shape[1])
        own = (rows.T @ rows + prior) / (len(rows) - shared[condition, condition] + 1)
        offsets = domain_means[domain_of[data.conditions == condition]]
        within.append(own + offsets.T @ offsets / max(1, len(offsets)))
    return Moments(means, basis, between, shared, np.array(within))


def fit_plda(moments: Moments, regularisation: Regularisation) -> Plda:
    """Pair PLDA in closed form.

    The speaker factor spans the leading eigenvectors of the between-speaker covariance of all conditions, whitened and
    joined, which ties the conditions together.
    """
    from scipy.linalg import eigh

    conditions, _, size, _ = moments.between.shape
    between = _shrunk_between(moments, regularisation.between_shrinkage)
    totals = between[range(conditions), range(conditions)] + _shrunk(moments.within, regularisation.within_shrinkage)
    whiteners = np.linalg.inv(np.linalg.cholesky(totals))
    white = regularisation.speaker_share * whiteners[:, None] @ between @ whiteners.transpose(0, 2, 1)
    joint = white.transpose(0, 2, 1, 3).reshape(conditions * size, -1).astype(np.float32)
    values, vectors = eigh(joint, driver="evd")
    loadings = (vectors[:, -size:] * np.sqrt(values[-size:].clip(0))).reshape(conditions, size, size).astype(float)

    # In whitened space the residual is I - V V'. Bounding V's singular values keeps it positive definite.
    left, singular, right = np.linalg.svd(loadings)
    singular = np.minimum(singular, np.sqrt(1 - _RESIDUAL_FLOOR))[:, :, None]
    projections = moments.basis @ whiteners.transpose(0, 2, 1) @ left @ (singular / (1 - singular**2) * right)
    precisions = right.transpose(0, 2, 1) @ (singular**2 / (1 - singular**2) * right)
    return Plda(moments.means, projections.astype(np.float32), precisions.astype(np.float32), asdict(regularisation))


def choose_regularisation(start: Regularisation, cost: Callable[[Regularisation], float]) -> Regularisation:
    """Coordinate descent on `cost`: move each setting in turn along its candidates for as long as the cost falls."""
    cost = cache(cost)
    best = start
    for name, values in (*_CANDIDATES.items(), next(iter(_CANDIDATES.items()))):
        for direction in (values, values[::-1]):
            for value in _after(getattr(best, name), direction):
                if cost(candidate := replace(best, **{name: value})) >= cost(best):
                    break
                best = candidate
    return best


def _after(value: float, values: Sequence[float]) -> Sequence[float]:
    return values[values.index(value) + 1 :]


def _shrunk_between(moments: Moments, shrinkage: float) -> Floats:
    """A pair with fewer speakers is shrunk more. One with none is a scaled identity: only its means differ."""
    size = moments.between.shape[2]
    scales = np.trace(moments.between, axis1=2, axis2=3) / size
    assumed = np.where(np.eye(len(scales)), 1, _UNSEEN_CORRELATION) * np.diag(scales).mean()
    scales = np.where(moments.shared > 0, scales, assumed)
    kept = ((1 - shrinkage) * np.sqrt(moments.shared / moments.shared.max()))[:, :, None, None]
    return np.asarray(kept * moments.between + (1 - kept) * scales[:, :, None, None] * np.eye(size))


def _shrunk(covariances: Floats, shrinkage: float) -> Floats:
    size = covariances.shape[1]
    scales = np.trace(covariances, axis1=1, axis2=2)[:, None, None] / size
    return np.asarray((1 - shrinkage) * covariances + shrinkage * scales * np.eye(size))
