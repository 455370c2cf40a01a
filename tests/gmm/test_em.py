import naive_gmm as naive
import numpy as np
import pytest
from sklearn.mixture import GaussianMixture

from crossvoice.conditions.ubms import train_condition_ubms
from crossvoice.gmm.em import UbmSettings, maximise, train_ubm
from crossvoice.gmm.semitied import class_covariances, semi_tied_transform


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.filterwarnings("ignore:Best performing")
def test_one_step_matches_scikit_learn(rng):
    start = naive.random_mixture(5, 3, rng)
    frames = naive.draw(naive.random_mixture(5, 3, rng), 3000, rng)
    weights = start.weights / start.weights.sum(dtype=float)
    reference = GaussianMixture(
        5,
        covariance_type="diag",
        max_iter=1,
        reg_covar=0,
        weights_init=weights,
        means_init=start.means,
        precisions_init=start.precisions,
    ).fit(frames.astype(float))
    ours = maximise(start.statistics(frames), 0.0, rng)
    np.testing.assert_allclose(ours.weights, reference.weights_, atol=1e-4)
    np.testing.assert_allclose(ours.means, reference.means_, atol=5e-3)
    np.testing.assert_allclose(ours.variances, reference.covariances_, rtol=1e-2)


def test_training_reaches_the_likelihood_of_the_true_mixture(rng):
    truth = naive.random_mixture(4, 4, rng, spread=3)
    recordings = [naive.draw(truth, 300, rng) for _ in range(40)]
    ubm = train_ubm(recordings, UbmSettings(components=8, iterations=40), seed=0)
    assert ubm.converged
    assert (np.diff(ubm.log_likelihoods) > -1e-4).all()
    assert ubm.log_likelihoods[-1] == pytest.approx(
        naive.log_likelihoods(truth, np.concatenate(recordings)).mean(), abs=0.05
    )


def test_the_number_of_workers_changes_nothing(rng, monkeypatch):
    recordings = [rng.normal(size=(50, 3)).astype(np.float32) for _ in range(60)]
    means = []
    for workers in ("1", "4"):
        monkeypatch.setenv("CROSSVOICE_WORKERS", workers)
        means.append(train_ubm(recordings, UbmSettings(components=6), seed=3).mixture.means)
    np.testing.assert_array_equal(*means)


@pytest.mark.parametrize("distinct", [1, 3])
def test_few_and_repeated_frames_give_a_smaller_sound_mixture(rng, distinct, caplog):
    frames = np.tile(rng.normal(size=(distinct, 4)).astype(np.float32), (600 // distinct, 1))
    mixture = train_ubm([frames], UbmSettings(components=1024), seed=0).mixture
    assert len(mixture.weights) == 12
    assert "only 12 of the 1024" in caplog.text
    assert (mixture.variances > 0).all()
    assert (mixture.weights > 0).all()
    assert np.isfinite(mixture.statistics(frames).log_likelihood)


def test_condition_ubms_follow_their_data_and_detect_it(rng):
    root = naive.random_mixture(6, 4, rng, spread=20)
    shifts = [0.4, -0.4]
    ubms = train_condition_ubms(root, [[naive.draw(root, 20_000, rng, shift)] for shift in shifts], relevance=16)
    for condition, shift in enumerate(shifts):
        np.testing.assert_allclose(ubms.adapted[condition].means - root.means, shift, atol=0.15)
        assert ubms.detect(naive.draw(root, 1000, rng, shift)) == condition


def test_the_semi_tied_transform_undoes_a_planted_mixing(rng):
    classes = np.repeat(np.arange(6), 3000)
    mixing = np.eye(3) + 0.4 * rng.normal(size=(3, 3))
    frames = (rng.normal(size=(len(classes), 3)) * rng.uniform(0.3, 3, (6, 3))[classes]) @ mixing.T
    recovered = np.abs(semi_tied_transform(*class_covariances(frames, classes)) @ mixing)
    assert (np.sort(recovered / recovered.max(axis=1, keepdims=True))[:, :-1] < 0.05).all()
