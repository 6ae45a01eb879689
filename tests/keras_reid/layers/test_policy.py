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
