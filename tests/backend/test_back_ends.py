from types import SimpleNamespace

import numpy as np
import pytest
from scipy.linalg import block_diag
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

from crossvoice.backend import cosine
from crossvoice.backend.blend import blended
from crossvoice.backend.plda import Plda
from crossvoice.backend.plda_training import Regularisation, choose_regularisation, fit_plda, measure_moments
from crossvoice.backend.vectors import LabelledVectors, VectorProbe, length_normalise
from crossvoice.conditions.detector import train_detector
from crossvoice.metrics.error_rates import eer

SIZE = 12


def voices(speakers, seed, conditions=2, takes=2):
    """Each condition turns the speaker's vector and shifts it, which no mean removal can undo."""
    world, rng = np.random.default_rng(0), np.random.default_rng(seed)
    turns = np.linalg.qr(np.eye(SIZE) + 0.6 * world.normal(size=(conditions, SIZE, SIZE)))[0]
    shifts = world.normal(size=(conditions, SIZE))
    speaker, condition, _ = np.indices((speakers, conditions, takes)).reshape(3, -1)
    turned = np.einsum("nij,nj->ni", turns[condition], rng.normal(size=(speakers, SIZE))[speaker])
    vectors = length_normalise(turned + shifts[condition] + 0.35 * rng.normal(size=turned.shape)).astype(np.float32)
    return LabelledVectors(vectors, speaker, condition, conditions, 0 * speaker)


def probes_of(data):
    certain = np.eye(data.condition_count, dtype=np.float32)
    return [VectorProbe(vector, certain[k], 10.0) for vector, k in zip(data.vectors, data.conditions, strict=True)]


def scores_of(back_end, data):
    probes = probes_of(data)
    return back_end.score(back_end.enrol([[each] for each in probes], [None] * len(probes)), probes)


def crossed_eer(back_end, data):
    crossed = data.conditions[:, None] < data.conditions
    return eer(scores_of(back_end, data)[crossed], (data.speakers[:, None] == data.speakers)[crossed])


def test_plda_is_the_ratio_of_gaussian_densities_averaged_over_conditions():
    rng = np.random.default_rng(0)
    loadings, means = 0.3 * rng.normal(size=(3, 4, 2)), 0.1 * rng.normal(size=(3, 4))
    residuals = np.array([each @ each.T + 0.1 * np.eye(4) for each in 0.2 * rng.normal(size=(3, 4, 4))])
    projections = np.linalg.solve(residuals, loadings)
    plda = Plda(means, projections, loadings.transpose(0, 2, 1) @ projections, {})
    posteriors = np.array([[0.7, 0.3, 0], [0, 0, 1], [0.2, 0.5, 0.3], [0, 1, 0]], np.float32)
    first, second, unsure, sure = (VectorProbe(length_normalise(rng.normal(size=4)), each, 5.0) for each in posteriors)

    def log_density(*heard):
        stacked = np.vstack([loadings[k] for _, k in heard])
        covariance = stacked @ stacked.T + block_diag(*(residuals[k] for _, k in heard))
        return multivariate_normal.logpdf(
            np.concatenate([length_normalise(p.vector - means[k]) for p, k in heard]), cov=covariance
        )

    def expected(others, test):
        cases = [([(first, a), *others], (test, b)) for a in range(3) for b in range(3)]
        llrs = [log_density(*known, tested) - log_density(*known) - log_density(tested) for known, tested in cases]
        return logsumexp(llrs, b=np.outer(first.conditions, test.conditions).ravel())

    scores = plda.score(plda.enrol([[first], [first, second]], [None, None]), [unsure, sure])
    np.testing.assert_allclose(
        scores, [[expected(others, test) for test in (unsure, sure)] for others in ([], [(second, 2)])], atol=1e-4
    )


def test_each_step_of_the_papers_idea_lowers_the_error_across_conditions():
    train, test = voices(400, seed=1), voices(60, seed=2)
    names = list(map(str, range(400)))
    means = crossed_eer(cosine.about_condition_means(train), test)
    cohort = crossed_eer(cosine.with_cohort(train, train, names, 20), test)
    pair = crossed_eer(fit_plda(measure_moments(train), Regularisation(0.05, 0.5, 0.9)), test)
    assert pair < cohort / 2 < means / 4
    assert pair < 0.03


def test_fully_shrunk_plda_on_one_condition_ranks_as_the_cosine_does():
    train, test = voices(30, seed=1, conditions=1), voices(8, seed=2, conditions=1)
    plda = scores_of(fit_plda(measure_moments(train), Regularisation(1, 1, 0.8)), test)
    assert np.corrcoef(plda.ravel(), scores_of(cosine.about_condition_means(train), test).ravel())[0, 1] > 0.99999


def test_conditions_that_share_no_speaker_differ_only_by_their_means():
    data, test = voices(200, seed=1), voices(10, seed=2)
    apart = data[np.flatnonzero(data.speakers % 2 == data.conditions)]
    crossed = test.conditions[:, None] < test.conditions
    plda = scores_of(fit_plda(measure_moments(apart), Regularisation(0.8, 0.75, 0.8)), test)
    assert np.corrcoef(plda[crossed], scores_of(cosine.about_condition_means(apart), test)[crossed])[0, 1] > 0.97


@pytest.mark.parametrize("speakers", [2, 5])
def test_a_few_speakers_with_one_clip_each_give_finite_scores(speakers):
    data = voices(speakers, seed=1, takes=1)
    assert np.isfinite(scores_of(fit_plda(measure_moments(data), Regularisation.guess(data)), voices(4, seed=2))).all()


def test_the_search_finds_the_least_cost():
    def cost(each):
        return (each.between_shrinkage - 0.05) ** 2 + (each.within_shrinkage - 1) ** 2 + (each.speaker_share - 0.5) ** 2

    assert choose_regularisation(Regularisation(0.8, 0.5, 0.8), cost) == Regularisation(0.05, 1.0, 0.5)


def test_a_detector_with_little_data_is_as_sure_as_it_is_right():
    rng = np.random.default_rng(0)
    labels = np.arange(5200) % 2
    points = rng.normal(size=(5200, 100)) + 0.2 * labels[:, None]
    data = SimpleNamespace(labels=labels[:200], conditions=("a", "b"))
    posteriors = train_detector(data, points[:200], np.arange(200) // 2).posteriors(points[200:])
    assert posteriors.max(axis=1).mean() == pytest.approx(np.mean(posteriors.argmax(axis=1) == labels[200:]), abs=0.1)


def test_a_blend_is_the_cosine_within_a_condition_and_plda_between_two():
    training, unseen = voices(200, seed=1), voices(10, seed=2)
    plda = fit_plda(measure_moments(training), Regularisation(0.2, 0.25, 0.9))
    blend, probes = blended(plda, training, 1.0), probes_of(unseen)
    slopes, offsets = blend.lines[:, unseen.conditions]
    within, by_plda = np.equal.outer(unseen.conditions, unseen.conditions), scores_of(plda, unseen)
    by_cosine = unseen.vectors @ unseen.vectors.T * slopes + offsets
    np.testing.assert_allclose(scores_of(blend, unseen), np.where(within, by_cosine, by_plda), atol=1e-3)
    np.testing.assert_allclose(
        scores_of(blended(plda, training, 0.5), unseen)[within], (by_cosine + by_plda)[within] / 2, atol=1e-3
    )
    assert by_cosine[within].mean() == pytest.approx(by_plda[within].mean(), abs=0.2 * float(by_plda[within].std()))
    in_both = [back_end.score(back_end.enrol([probes[:4]], [None]), probes) for back_end in (blend, plda)]
    np.testing.assert_allclose(*in_both, atol=1e-3)
