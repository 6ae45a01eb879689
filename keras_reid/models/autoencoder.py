"""Pre-training a glimpse encoder as half of an autoencoder."""

import keras
import tensorflow as tf

from keras_reid.layers.body import Body
from keras_reid.layers.eye import Eye
from keras_reid.layers.glimpse_coder import make_decoder
from keras_reid.layers.noise import example_noise
from keras_reid.models.learner import Learner, Tensors


class GlimpseAutoencoder(Learner):
    """Reconstructs `glimpses` random glimpses of each window, all centred on the body."""

    def __init__(self, eye: Eye, encoder: keras.Sequential, glimpses: int) -> None:
        super().__init__()
        self.eye, self.encoder, self.decoder = eye, encoder, make_decoder(encoder)
        self.glimpses = glimpses
        self.built = True

    def measure(self, batch: Tensors, training: bool = True) -> Tensors:
        voxels = self.eye.voxelizer(batch["points"], batch["count"])
        shares = example_noise(batch["seed"], (self.glimpses, 2))
        seen = self.eye(voxels, self.eye.on_body(Body(voxels), shares))
        error = self.decoder(self.encoder(seen, training=training)) - seen
        return {"loss": tf.reduce_mean(error**2, axis=[1, 2, 3, 4, 5])}
