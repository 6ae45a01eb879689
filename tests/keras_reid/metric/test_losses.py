import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from keras_reid.metric.losses import batch_hard_triplet, pairwise_verification


@given(st.lists(st.integers(0, 2), min_size=1, max_size=7))
def test_both_losses_equal_plain_loops(people):
    labels = np.array(people)
    vectors = np.random.default_rng(0).normal(size=(len(labels), 3))
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    triplet, verification = [], []
    for vector, label in zip(unit, labels, strict=True):
        same, others = unit[labels == label], unit[labels != label]
        furthest = max(np.linalg.norm(vector - each) for each in same)
        nearest = min((np.linalg.norm(vector - each) for each in others), default=np.inf)
        triplet.append(max(furthest - nearest + 0.3, 0))
        missed = np.mean(-np.log(expit(10 * (same @ vector - 0.5))))
        accepted = [-np.log(1 - expit(10 * (each @ vector - 0.5))) for each in others]
        verification.append((missed + np.mean(accepted or 0)) / 2)
    np.testing.assert_allclose(batch_hard_triplet(vectors, labels, 0.3), triplet, atol=2e-3)
    np.testing.assert_allclose(pairwise_verification(vectors, labels), verification, atol=1e-4)


@pytest.mark.parametrize(
    "loss", [pairwise_verification, lambda *pair: batch_hard_triplet(*pair, 0.3)]
)
def test_identical_vectors_have_a_finite_gradient(loss):
    vectors = tf.Variable([[1.0, 0], [1, 0], [1, 0], [1, 0.1]])
    with tf.GradientTape() as tape:
        value = loss(vectors, tf.constant([0, 0, 1, 1]))
    gradient = tape.gradient(value, vectors).numpy()
    assert np.isfinite(gradient).all()
    assert gradient.any()
