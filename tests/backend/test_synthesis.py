import naive_gmm as naive
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from crossvoice.backend.synthesis import Cohort, synthesise
from crossvoice.frontend.feature_mapping import map_features

SHAPE = (3, 2)


def euclidean(_, first, second):
    return np.array([[np.linalg.norm(a - b) for b in second] for a in first])


def cohort_of(models, conditions, size):
    return Cohort.of(list(models), np.array(list(models.values())), conditions, size)


def offset_from(rng):
    return rng.normal(size=SHAPE).astype(np.float32)


@given(st.integers(0, 1000), st.integers(1, 8), st.floats(0.3, 1))
def test_equation_5_on_whole_means_with_speakers_missing_from_conditions(seed, size, presence):
    rng = np.random.default_rng(seed)
    ubms = rng.normal(size=(3, *SHAPE))
    offsets = {(f"c{j}", k): offset_from(rng) for j in range(10) for k in range(3) if j == 0 or rng.random() < presence}
    means = {(name, k): ubms[k] + offset for (name, k), offset in offsets.items()}
    own = offset_from(rng)

    (model,) = synthesise([{1: (own, 5.0)}], ["c0"], 3, cohort_of(offsets, 3, size), euclidean)

    for target in (0, 2):
        others = [name for name, k in means if k == 1 and name != "c0" and (name, target) in means]
        nearest = sorted(others, key=lambda name: np.linalg.norm(means[name, 1] - ubms[1] - own))[:size]
        moves = [means[name, target] - means[name, 1] for name in nearest] or [ubms[target] - ubms[1]]
        np.testing.assert_allclose(ubms[target] + model[target], ubms[1] + own + np.mean(moves, axis=0), atol=1e-5)
    np.testing.assert_array_equal(model[1], own)


def test_without_a_cohort_or_a_link_equation_1_keeps_the_offset():
    rng = np.random.default_rng(0)
    own, unlinked = offset_from(rng), cohort_of({("a", 0): offset_from(rng), ("b", 1): offset_from(rng)}, 2, 20)
    for cohort in (None, unlinked):
        np.testing.assert_array_equal(synthesise([{0: (own, 1.0)}], [None], 2, cohort, euclidean)[0], [own, own])


def test_real_models_are_kept_and_the_rest_is_averaged_by_speech():
    rng = np.random.default_rng(0)
    cohort = cohort_of({(name, k): offset_from(rng) for name in "abcd" for k in range(3)}, 3, 2)
    first, second = {0: (offset_from(rng), 30.0)}, {1: (offset_from(rng), 10.0)}
    one, other, both = synthesise([first, second, first | second], [None] * 3, 3, cohort, euclidean)
    np.testing.assert_array_equal(both[:2], [first[0][0], second[1][0]])
    np.testing.assert_allclose(both[2], 0.75 * one[2] + 0.25 * other[2], atol=1e-6)


def test_feature_mapping_moves_each_frame_with_its_best_component():
    rng = np.random.default_rng(0)
    source, root = naive.random_mixture(5, 3, rng), naive.random_mixture(5, 3, rng)
    frames = naive.draw(source, 30, rng)
    for frame, mapped, i in zip(
        frames, map_features(frames, source, root), naive.log_densities(source, frames).argmax(axis=1), strict=True
    ):
        expected = (frame - source.means[i]) * np.sqrt(root.variances[i] / source.variances[i]) + root.means[i]
        np.testing.assert_allclose(mapped, expected, atol=1e-5)
