"""One stream of the video model: from a frame's inputs to its vector."""

from collections.abc import Mapping
from typing import Any, Literal

import keras
import numpy as np
import tensorflow as tf
from pydantic import ConfigDict, Field, PositiveInt, model_validator

from data_pipelines.settings import Settings
from keras_reid.backbones.base import backbone_class
from keras_reid.backbones.regridding import overlaps
from keras_reid.layers.looping import concat_map
from keras_reid.layers.pose_maps import PoseMaps

ARRAYS = {"rgb": "frames", "flow": "flow", "pose": "keypoints"}
"""The prepared array behind each input, in the order of their channels."""

_FLOW_SPREAD = 32.0
_POSE_GAIN = 2.0
_CHUNK_PIXELS = 2**19
"""Inference takes this many pixels at a time, so that activations stay in the processor's cache."""


class StreamSettings(Settings):
    """What a stream sees, and its trunk. Any other key is a setting of the backbone.

    Attributes:
        inputs: What is stacked to form its image.
        backbone: A file of `keras_reid.backbones`, or a registered `Backbone`.
        stripes: How many horizontal bands are pooled apart.
        pooling: `centred` is a root mean square that fades towards the crop's sides.
        trainable: Whether gradient descent changes the trunk.
        int8: Whether the trunk's blocks compute in 8 bits, on LiteRT, when the run is used.
            Training, `evaluate` and the export keep to float32.
    """

    model_config = ConfigDict(extra="allow")

    inputs: tuple[Literal["rgb", "flow", "pose"], ...] = Field(min_length=1)
    backbone: str = "resnet"
    stripes: PositiveInt = 1
    pooling: Literal["mean", "centred"] = "mean"
    trainable: bool = True
    int8: bool = False

    @property
    def channels(self) -> int:
        """The depth of the stream's image."""
        return sum(2 if name == "flow" else 3 for name in set(self.inputs))

    @property
    def backbone_settings(self) -> Any:
        return backbone_class(self.backbone).settings_type.model_validate(self.model_extra)

    @model_validator(mode="before")
    @classmethod
    def _write_out_backbone(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        backbone = backbone_class(str(values.get("backbone", cls.model_fields["backbone"].default)))
        theirs = {key: value for key, value in values.items() if key not in cls.model_fields}
        return values | backbone.settings_type.model_validate(theirs).model_dump(mode="json")


@keras.saving.register_keras_serializable(package="keras_reid")
class Stream(keras.layers.Layer):
    """Maps frames to unit vectors: `features`, which is costly, then `project`.

    Args:
        settings: A `StreamSettings`, or its values.
        size: A frame's height and width.
        width: The length of each vector.
    """

    def __init__(self, settings: Any, size: tuple[int, int], width: int, **kwargs: Any) -> None:
        super().__init__(**kwargs | {"dtype": "float32"})
        self.settings = StreamSettings.model_validate(settings)
        self.size = tuple(size)
        self.width = width
        self.pose_maps = PoseMaps(*size, name="pose_maps")
        backbone = backbone_class(self.settings.backbone)
        self.trunk = backbone(self.settings.backbone_settings, name="trunk")
        self.trunk.trainable = self.settings.trainable
        self.dense = keras.layers.Dense(width, use_bias=False, dtype="float32", name="dense")
        self.norm = keras.layers.BatchNormalization(
            momentum=0.9, epsilon=1e-5, synchronized=True, dtype="float32", name="norm"
        )

    def build(self, input_shape: Any = None) -> None:
        self.pose_maps.build(None)
        maps = self.trunk(keras.KerasTensor((None, *self.size, self.settings.channels)))
        self.channels = sum(each.shape[-1] for each in maps)
        self.dense.build((None, self.settings.stripes * self.channels))
        self.norm.build((None, self.width))

    def load_pretrained(self) -> None:
        """Loads the backbone's weights, if the settings name any."""
        if self.trunk.settings.weights is not None:
            self.trunk.load_pretrained(has_colour="rgb" in self.settings.inputs)

    def call(self, frames: Mapping[str, tf.Tensor], training: bool = False) -> tf.Tensor:
        return self.project(self.features(frames, training), training)

    def features(self, frames: Mapping[str, tf.Tensor], training: bool = False) -> tf.Tensor:
        """(frames, stripes, channels), from prepared arrays and `mirrored`, a flag for each frame.

        With `training`, normalisation uses the statistics of these frames.
        """
        maps = self.trunk(self._images(frames), training=training and self.settings.trainable)
        return tf.concat([self._pool(tf.cast(each, tf.float32)) for each in maps], axis=-1)

    def features_in_chunks(self, frames: Mapping[str, tf.Tensor]) -> tf.Tensor:
        """The same as `features` outside training, in memory that is bounded."""
        chunk = max(_CHUNK_PIXELS // (self.size[0] * self.size[1]), 1)
        count = tf.size(frames["mirrored"])
        shape = (None, self.settings.stripes, self.channels)

        def encode(index: tf.Tensor) -> list[tf.Tensor]:
            size = tf.minimum(count - index * chunk, chunk)
            # A lone frame is repeated: oneDNN convolves one image far more slowly than two.
            part = index * chunk + tf.range(tf.maximum(size, 2)) % size
            taken = {name: tf.gather(rows, part) for name, rows in frames.items()}
            return [self.features(taken)[:size]]

        return concat_map(encode, (count + chunk - 1) // chunk, [tf.TensorSpec(shape)])[0]

    def project(self, features: tf.Tensor, training: bool = False) -> tf.Tensor:
        """(..., stripes, channels) as unit vectors (..., width)."""
        rows = tf.reshape(features, (-1, self.dense.kernel.shape[0]))
        vectors = tf.math.l2_normalize(self.norm(self.dense(rows), training=training), axis=-1)
        return tf.reshape(vectors, tf.concat([tf.shape(features)[:-2], [self.width]], axis=0))

    def set_projection(self, mean: np.ndarray, kernel: np.ndarray) -> None:
        """Makes `project` give the direction of `(flattened features - mean) @ kernel`."""
        self.dense.kernel.assign(kernel)
        ones = np.ones(self.width)
        self.norm.set_weights([ones, 0 * ones, mean @ kernel, ones])

    def _images(self, frames: Mapping[str, tf.Tensor]) -> tf.Tensor:
        """The inputs stacked, each at about the spread of the preprocessed colours."""
        mirrored = frames["mirrored"][:, None, None, None]
        planes = []
        if "rgb" in self.settings.inputs:
            planes.append(self.trunk.preprocess(frames["frames"]))
        if "flow" in self.settings.inputs:
            signs = tf.where(mirrored, (-1.0, 1.0), 1.0)
            planes.append(tf.cast(frames["flow"], tf.float32) * (signs / _FLOW_SPREAD))
        if "pose" in self.settings.inputs:
            planes.append(_POSE_GAIN * self.pose_maps(frames["keypoints"]))
        images = tf.concat(planes, axis=-1)
        return tf.where(mirrored, tf.reverse(images, [2]), images)

    def _pool(self, maps: tf.Tensor) -> tf.Tensor:
        rows, columns = maps.shape[1:3]
        bands = overlaps(rows, self.settings.stripes)
        centred = self.settings.pooling == "centred"
        across = (
            np.sin(np.pi * (np.arange(columns) + 0.5) / columns) if centred else np.ones(columns)
        )
        weights = (bands[:, :, None] * across).reshape(len(bands), -1)
        weights = (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
        cells = tf.reshape(maps, (-1, rows * columns, maps.shape[3]))
        return tf.sqrt(weights @ tf.square(cells) + 1e-6) if centred else weights @ cells

    def get_config(self) -> dict[str, Any]:
        own = {"settings": self.settings.model_dump(mode="json"), "size": self.size}
        return super().get_config() | own | {"width": self.width}
