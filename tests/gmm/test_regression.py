"""MLLR, CMLLR, LDA with MLLT, and eigenchannels, each on data with a planted answer."""

import naive_gmm as naive
import numpy as np
import pytest
from scipy.linalg import subspace_angles
from scipy.optimize import minimize
from scipy.stats import norm

from crossvoice.gmm.eigenchannels import train_eigenchannels, without_sessions
from crossvoice.gmm.mixture import Mixture
from crossvoice.gmm.regression import Regression
from crossvoice.gmm.semitied import discriminant_transform
from crossvoice.gmm.states import Aligned, StateModel, train_state_model
from crossvoice.gmm.subspace import BaumWelchStatistics

STATES, SIZE = 24, 3
IDENTITY = np.eye(SIZE, SIZE + 1)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def regression(rng):
    mixture = Mixture.of(np.ones(STATES), 2 * rng.normal(size=(STATES, SIZE)), rng.uniform(0.5, 2, (STATES, SIZE)))
    return Regression(StateModel(mixture, 1), np.arange(STATES) % 3)


def affine(transforms, points):
    return np.einsum("...ij,...j->...i", transforms[..., :-1], points) + transforms[..., -1]


def spoken(mixture, means, states, rng):
    frames = means[states] + mixture.deviations[states] * rng.normal(size=(len(states), SIZE))
    return Aligned(frames.astype(np.float32), states)


def log_likelihood(mixture, means, frames, states):
    return norm.logpdf(frames, means[states], mixture.deviations[states]).sum()


def test_mllr_recovers_each_classs_transform_and_is_weighted_least_squares(regression, rng):
    mixture, planted = regression.model.mixture, IDENTITY + 0.3 * rng.normal(size=(3, SIZE, SIZE + 1))
    speech = spoken(mixture, affine(planted[regression.classes], mixture.means), rng.integers(STATES, size=60_000), rng)
    found = regression.mllr(speech, 0)
    np.testing.assert_allclose(found, planted, atol=0.06)
    moved = affine(found[regression.classes], mixture.means)
    fits = [log_likelihood(mixture, means, speech.frames, speech.states) for means in (mixture.means, moved)]
    assert fits[1] > fits[0]

    own = regression.classes[speech.states] == 1
    scale = 1 / mixture.deviations[speech.states[own], 2]
    points = np.column_stack([mixture.means[speech.states[own]], np.ones(own.sum())])
    row = np.linalg.lstsq(points * scale[:, None], speech.frames[own, 2] * scale)[0]
    np.testing.assert_allclose(found[1, 2], row, atol=1e-3)


def test_a_class_with_no_frames_takes_the_transform_of_all_and_no_speech_gives_the_identity(regression, rng):
    mixture, planted = regression.model.mixture, IDENTITY + 0.3 * rng.normal(size=(SIZE, SIZE + 1))
    speech = spoken(
        mixture, affine(planted, mixture.means), rng.choice(np.flatnonzero(regression.classes), 40_000), rng
    )
    np.testing.assert_allclose(regression.mllr(speech, 50)[0], planted, atol=0.05)
    silence = Aligned(speech.frames[:0], speech.states[:0])
    np.testing.assert_allclose(regression.mllr(silence, 50), [IDENTITY] * 3, atol=1e-6)
    np.testing.assert_allclose(regression.cmllr(silence, 50), IDENTITY, atol=1e-4)


def test_cmllr_undoes_a_planted_transform_and_finds_what_a_general_optimiser_does(regression, rng):
    mixture, planted = regression.model.mixture, IDENTITY + 0.2 * rng.normal(size=(SIZE, SIZE + 1))
    inverse = np.linalg.inv(planted[:, :-1])
    clean = spoken(mixture, mixture.means, rng.integers(STATES, size=8000), rng)
    speech = clean.transformed(inverse, -inverse @ planted[:, -1])

    def cost(numbers):
        transform = numbers.reshape(IDENTITY.shape)
        fit = log_likelihood(mixture, mixture.means, affine(transform, speech.frames), speech.states)
        return -fit / len(speech.frames) - np.linalg.slogdet(transform[:, :-1])[1]

    found = regression.cmllr(speech, 1e-3)
    np.testing.assert_allclose(found, planted, atol=0.05)
    np.testing.assert_allclose(found.ravel(), minimize(cost, IDENTITY.ravel()).x, atol=2e-3)
    assert cost(found) < cost(regression.cmllr(speech, 8000)) < cost(IDENTITY)


def test_lda_and_mllt_recover_the_axes_on_which_classes_differ_and_are_independent(rng):
    states = rng.integers(STATES, size=60_000)
    means, deviations = 2 * rng.normal(size=(STATES, SIZE)), np.exp(0.6 * rng.normal(size=(STATES, SIZE)))
    telling = means[states] + deviations[states] * rng.normal(size=(len(states), SIZE))
    mixing = np.eye(5) + 0.3 * rng.normal(size=(5, 5))
    frames = np.column_stack([telling, 3 * rng.normal(size=(len(states), 2))]) @ mixing.T
    found = discriminant_transform(frames, states, SIZE)
    shares = (found @ mixing) ** 2 / ((found @ mixing) ** 2).sum(axis=1, keepdims=True)
    assert sorted(shares.argmax(axis=1)) == [0, 1, 2]
    assert shares.max(axis=1).min() > 0.99

    def diagonal_fit(rotation):
        points = frames @ found.T @ rotation
        return -sum((states == s).sum() * np.log(points[states == s].std(axis=0)).sum() for s in range(STATES))

    assert diagonal_fit(np.eye(SIZE)) > diagonal_fit(np.linalg.qr(rng.normal(size=(SIZE, SIZE)))[0])


def test_more_passes_and_gaussians_fit_states_better_and_an_unheard_state_stays_usable(rng):
    states = rng.integers(3, size=6000)
    frames = states[:, None] / 2 + rng.choice([-1, 1], (6000, 1)) + 0.2 * rng.normal(size=(6000, SIZE))
    speech = Aligned(frames.astype(np.float32), states)
    models = [train_state_model([speech], 4, size, passes, 0) for size, passes in ((1, 3), (2, 3), (2, 12))]
    fits = [model.statistics(speech).log_likelihood for model in models]
    assert fits == sorted(set(fits))
    assert np.isfinite(models[-1].statistics(Aligned(speech.frames, states + 1)).log_likelihood)


@pytest.mark.parametrize("frames", [30, 200])
def test_eigenchannels_recover_the_sessions_subspace_and_not_the_speakers(frames, rng):
    ubm = naive.random_mixture(8, 5, rng, spread=14)
    sessions, voices = 0.3 * rng.normal(size=(8, 5, 2)), 0.3 * rng.normal(size=(8, 5, 3))

    def recordings(voice):
        offsets = (ubm.deviations * (voices @ voice + sessions @ rng.normal(size=2)) for _ in range(3))
        return [BaumWelchStatistics.of(ubm, naive.draw(ubm, frames, rng, each)) for each in offsets]

    speakers = [recordings(rng.normal(size=3)) for _ in range(300)]
    found = train_eigenchannels(speakers, 2, seed=0)
    assert np.degrees(subspace_angles(found.loadings.reshape(40, 2).astype(float), sessions.reshape(40, 2))).max() < 12

    def misfit(recordings):
        """Twice the negative log likelihood of one mean for all of a speaker's recordings, less a constant."""
        mean = sum(each.sums for each in recordings) / (sum(each.counts for each in recordings)[:, None] + 1e-6)
        return sum(((e.sums - e.counts[:, None] * mean) ** 2 / (e.counts[:, None] + 1e-6)).sum() for e in recordings)

    assert sum(misfit(without_sessions(each, found, 4)) for each in speakers) < 0.8 * sum(map(misfit, speakers))
