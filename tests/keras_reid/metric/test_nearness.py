import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from keras_reid.metric.moments import Moments
from keras_reid.metric.nearness import draw_waves, metric, phases

VARIANCES = np.array([9.0, 4.0, 1.0, 0.01])


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(2, 40), st.integers(0, 2**32 - 1))
def test_products_follow_a_gaussian_of_the_distance(size, seed):
    points = 5 + np.random.default_rng(seed).normal(0, size**-0.5, (12, size))
    kernel, bias = phases(draw_waves(size, 2000, seed))
    vectors = np.cos(points @ kernel + bias) / 2000**0.5
    expected = np.exp(-cdist(points, points, "sqeuclidean") / 2)
    np.testing.assert_allclose(vectors @ vectors.T, expected, atol=0.07)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)


def lengths(site=None):
    return np.linalg.norm(metric(VARIANCES, site), axis=1)


def test_people_vary_by_one_and_a_trait_counts_by_the_share_that_is_theirs():
    assert lengths() ** 2 @ VARIANCES == pytest.approx(1)
    shares = VARIANCES / (1 + VARIANCES)
    np.testing.assert_allclose(lengths() / lengths()[0], np.sqrt(shares / shares[0]), rtol=1e-5)


def test_what_changes_between_a_persons_clips_counts_for_less():
    labels = np.arange(20).repeat(4)
    rows = np.random.default_rng(0).normal(0, [0, 3, 0, 0], (80, 4)) + labels[:, None]
    change = lengths(Moments.of(rows, labels)) / lengths()
    assert change[1] < 0.3 * change[0]


def test_clips_that_agree_change_nothing():
    labels = np.arange(5).repeat(3)
    site = Moments.of(np.outer(labels, np.ones(4)), labels)
    np.testing.assert_allclose(lengths(site), lengths(), atol=1e-4)
