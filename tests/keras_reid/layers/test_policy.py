import numpy as np
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from keras_reid.layers.policy import LocationPolicy


@given(st.floats(-1, 1), st.floats(-1, 1))
def test_a_choice_settles_on_the_nearest_place_of_its_lattice(y, x):
    policy = LocationPolicy([0.5, 0.0], sigma=0.1, strides=[0.2, 0.3])
    settled = policy.settle(tf.constant([[y, x]])).numpy()[0]
    steps = np.arange(-9, 10)
    for wanted, found, places in zip(
        (y, x), settled, (0.5 + 0.2 * steps, 0.3 * steps), strict=True
    ):
        assert abs(places - found).min() < 1e-6
        assert abs(found - wanted) < abs(places - wanted).min() + 1e-6


def test_the_gradient_is_reinforce_over_the_samples_that_were_tried():
    policy = LocationPolicy([0.0], sigma=0.5)
    policy.build((None, 1))
    samples, rewards = np.float32([[0.2], [-0.4], [0.9]]), np.float32([1, 3, 5])
    with tf.GradientTape() as tape:
        loss = policy.loss(tf.ones([3, 1]), samples, np.array([True, True, False]), rewards)
    expected = -(1 * 0.2 + 3 * -0.4) / 0.5**2
    np.testing.assert_allclose(tape.gradient(loss, policy.mean.bias.value), [expected], 1e-5)
