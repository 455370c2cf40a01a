"""Rank normalisation, NAP, the SVM and the combiner."""

import numpy as np
import pytest
from scipy.linalg import subspace_angles
from scipy.sparse import csr_array
from scipy.stats import percentileofscore
from sklearn.svm import SVC

from crossvoice.backend.combiner import train_combiner
from crossvoice.backend.nap import nuisance_directions, project_out
from crossvoice.backend.rank_normalisation import train_ranks
from crossvoice.backend.rows import Rows
from crossvoice.backend.svm import Background
from crossvoice.metrics.error_rates import eer


def sparse(matrix):
    rows = csr_array(matrix.astype(np.float32))
    return Rows(rows.data, rows.indices, rows.indptr, matrix.shape[1])


@pytest.mark.parametrize(("size", "tolerance"), [(40, 1e-6), (2000, 0.02)])
@pytest.mark.parametrize("kind", [Rows.dense, sparse])
def test_a_value_becomes_its_middle_rank_in_the_background(kind, size, tolerance):
    rng = np.random.default_rng(0)
    background, values = (rng.poisson([1, 3, 30], (rows, 3)).astype(float) for rows in (size, 20))
    found = train_ranks(kind(background)).normalised(kind(values)).matrix
    found = found.toarray() if kind is sparse else found
    for column, known in enumerate(background.T):
        known = known[known > 0] if kind is sparse else known
        expected = (percentileofscore(known, values[:, column], "mean") / 100 * len(known) + 0.5) / (len(known) + 1)
        expected *= values[:, column] > 0 if kind is sparse else 1
        np.testing.assert_allclose(found[:, column], expected, atol=tolerance)


def test_nap_recovers_a_planted_nuisance_and_brings_a_speakers_recordings_together():
    rng = np.random.default_rng(0)
    speakers, nuisance = np.repeat(np.arange(60), 4), np.linalg.qr(rng.normal(size=(200, 3)))[0].T
    voices = 3 * rng.normal(size=(60, 5)) @ rng.normal(size=(5, 200))
    vectors = voices[speakers] + 20 * rng.normal(size=(240, 3)) @ nuisance + 0.3 * rng.normal(size=(240, 200))
    found = nuisance_directions(vectors.astype(np.float32), speakers, 3, seed=0)
    assert np.degrees(subspace_angles(found.T, nuisance.T)).max() < 2
    cleaned = project_out(vectors, found)
    assert np.var(cleaned[::4] - cleaned[1::4]) < 0.05 * np.var(vectors[::4] - vectors[1::4])
    assert nuisance_directions(vectors, np.arange(240), 3, seed=0).shape == (0, 200)


@pytest.mark.parametrize("kind", [Rows.dense, sparse])
def test_the_shared_kernel_gives_the_machine_that_the_vectors_would_without_the_speakers_own(kind):
    rng = np.random.default_rng(0)
    vectors = rng.random((52, 300)) * (rng.random((52, 300)) < 0.3)
    background = Background.of(kind(vectors[:50]), ("ana",) * 5 + ("other",) * 45, cost=1000)
    weights, bias = background.separate(kind(vectors[50:]), "ana")
    plain = SVC(kernel="linear", C=1000).fit(vectors[5:], [False] * 45 + [True] * 2)
    np.testing.assert_allclose([*weights, bias], [*plain.coef_[0], *plain.intercept_], atol=2e-3)


def test_a_soft_margin_does_not_depend_on_the_order_scale_or_origin_of_the_vectors():
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(60, 4))
    vectors[0] += 6

    def scores(points, order):
        background = Background.of(Rows.dense(points[:50][order]), ("other",) * 50, cost=0.3)
        weights, bias = background.separate(Rows.dense(points[50:]), "ana")
        return points @ weights + bias

    vectors[50:] += 1.5
    expected = scores(vectors, np.arange(50))
    np.testing.assert_allclose(scores(vectors, np.arange(50)[::-1]), expected, atol=0.01)
    np.testing.assert_allclose(scores(3 * vectors + 2, np.arange(50)), expected, atol=0.01)


def test_the_combiner_favours_the_better_subsystem_and_takes_a_missing_score_for_no_match():
    rng = np.random.default_rng(0)
    is_target = rng.random(6000) < 0.2
    scores = [5, -3, 0, np.nan] + rng.normal(size=(6000, 4)) + is_target[:, None] * [2, 1, 0, 0]
    scores[rng.random(6000) < 0.3, 1] = np.nan
    combiner = train_combiner(scores, is_target)
    assert combiner.weights[0] / combiner.weights[1] == pytest.approx(2, rel=0.15)
    assert eer(combiner.combined(scores), is_target) < eer(scores[:, 0], is_target)
    missing, typical = combiner.combined(np.array([[7, np.nan, 0, np.nan], [7, -3, 0, np.nan]]))
    assert missing == pytest.approx(typical, abs=0.02)
