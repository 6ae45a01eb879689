import numpy as np
import tensorflow as tf

from keras_reid.layers.policy import LocationPolicy


def test_the_gradient_is_reinforce_over_the_samples_that_were_tried():
    policy = LocationPolicy([0.0], sigma=0.5)
    policy.build((None, 1))
    samples, rewards = np.float32([[0.2], [-0.4], [0.9]]), np.float32([1, 3, 5])
    with tf.GradientTape() as tape:
        loss = policy.loss(tf.ones([3, 1]), samples, np.array([True, True, False]), rewards)
    expected = -(1 * 0.2 + 3 * -0.4) / 0.5**2
    np.testing.assert_allclose(tape.gradient(loss, policy.mean.bias.value), [expected], 1e-5)


def test_each_axis_explores_and_is_held_by_its_own_amount():
    policy = LocationPolicy([0.0, 0.0], sigma=(0.1, 0.4, 9, 9), drift_penalty=(2, 0, 9, 9))
    policy.build((None, 1))
    state, one_deviation = tf.ones([1, 1]), np.float32([[0.841345] * 2])
    np.testing.assert_allclose(policy.sample(state, one_deviation), [[0.1, 0.4]], 1e-4)
    policy.mean.bias.assign(np.arctanh([0.5, 0.9]))
    np.testing.assert_allclose(policy.loss(state, one_deviation, [False], [0.0]), [0.5], 1e-5)
