import naive_gmm as naive
import numpy as np
from scipy.linalg import subspace_angles

from crossvoice.gmm.subspace import BaumWelchStatistics, Subspace, _Expectations, _maximise, train_subspace


def planted(count, rng):
    ubm = naive.random_mixture(8, 5, rng, spread=12)
    loadings, factors = 0.3 * rng.normal(size=(8, 5, 3)), rng.normal(size=(count, 3))
    frames = [naive.draw(ubm, 150, rng, ubm.deviations * (loadings @ factor)) for factor in factors]
    return ubm, loadings, frames


def test_an_ivector_is_the_posterior_mean_of_the_textbook():
    ubm, loadings, (frames,) = planted(1, np.random.default_rng(0))
    shares = naive.posteriors(ubm, frames)
    t = (loadings * ubm.deviations[:, :, None]).reshape(40, 3)
    precision, counts = np.diag(1 / ubm.variances.ravel()), np.diag(np.repeat(shares.sum(axis=0), 5))
    centred = (shares.T @ frames - shares.sum(axis=0)[:, None] * ubm.means).ravel()
    expected = np.linalg.solve(np.eye(3) + t.T @ precision @ counts @ t, t.T @ precision @ centred)
    np.testing.assert_allclose(
        Subspace(loadings).factors([BaumWelchStatistics.of(ubm, frames)])[0], expected, atol=2e-3
    )


def test_training_recovers_a_planted_subspace_and_its_scale():
    ubm, loadings, frames = planted(400, np.random.default_rng(0))
    statistics = [BaumWelchStatistics.of(ubm, each) for each in frames]
    found = train_subspace(statistics, rank=3, iterations=4, seed=0).loadings.reshape(40, 3).astype(float)
    assert np.degrees(subspace_angles(found, loadings.reshape(40, 3))).max() < 5
    np.testing.assert_allclose(np.linalg.svdvals(found), np.linalg.svdvals(loadings.reshape(40, 3)), rtol=0.12)


def test_a_rank_past_the_truth_still_holds_the_truth():
    ubm, loadings, frames = planted(300, np.random.default_rng(1))
    found = train_subspace(
        [BaumWelchStatistics.of(ubm, each) for each in frames], rank=33, iterations=3, seed=0
    ).loadings
    leading = np.linalg.svd(found.reshape(40, 33).astype(float))[0][:, :3]
    assert np.degrees(subspace_angles(leading, loadings.reshape(40, 3))).max() < 6


def test_the_m_step_holds_when_repeated_recordings_leave_its_matrices_nearly_singular():
    rng = np.random.default_rng(0)
    factors, loadings = 30 * rng.normal(size=(4, 20, 64)), rng.normal(size=(4, 5, 64))
    weighted = (factors.transpose(0, 2, 1) @ factors + 0.05 * np.eye(64)).astype(np.float32)
    crossed = (loadings @ weighted).astype(np.float32)
    expected = _Expectations(weighted.reshape(4, -1), crossed.reshape(20, 64), np.eye(64, dtype=np.float32))
    np.testing.assert_allclose(_maximise(expected, 1).loadings @ weighted, crossed, atol=1e-4 * crossed.max())
