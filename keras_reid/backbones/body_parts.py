"""The ready model's backbone: DINOv2 finds a body's parts, and it and a ResNet describe each."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import ops
from pydantic import NonNegativeInt, PositiveInt

from data_pipelines.downloads import read_weights
from data_pipelines.errors import InputError
from data_pipelines.synthetic.crowd.tubes import Part
from keras_reid.backbones.base import Backbone, BackboneSettings
from keras_reid.backbones.dinov2 import DinoV2, DinoV2Settings
from keras_reid.backbones.regridding import regrid
from keras_reid.backbones.resnet import ResNet, ResNetSettings

SHIPPED = Path(__file__).with_name("assets")

_CELLS = 2  # Parts are found in this many cells a side of each of DINOv2's patches.
_HIDDEN = 128
_FAINT = 0.01
"""A part that covers less of the picture than this counts for less, and an unseen one for none."""


class BodyPartsSettings(BackboneSettings):
    """The two networks, and what is learnt on top of them.

    Attributes:
        weights: What `keras_reid.ready.fitting` wrote: a shipped file's name, or a path.
        dinov2: The network that finds the parts.
        resnet: The network that sees their colour and texture more finely.
        refitted: How many of the ResNet's first layers, the stem and then blocks, are ours.
        channels: How many numbers describe one part, from each network.
        width: How many whitened components of all those are kept.
    """

    weights: str | None
    dinov2: DinoV2Settings
    resnet: ResNetSettings
    refitted: NonNegativeInt = 0
    channels: tuple[PositiveInt, PositiveInt]
    width: PositiveInt

    @property
    def file(self) -> str:
        """Where `weights` are."""
        shipped = SHIPPED / f"{self.weights}.safetensors"
        return str(shipped if shipped.parent == SHIPPED and shipped.exists() else self.weights)


@keras.saving.register_keras_serializable(package="keras_reid")
class BodyParts(Backbone):
    """Gives one cell for the whole person.

    Over synthetic people, its channels have a mean of zero, are uncorrelated, and vary alike
    within one person. They are in falling order of their `variances` over everyone.
    """

    settings_type = BodyPartsSettings

    def __init__(self, settings: Any, **kwargs: Any) -> None:
        super().__init__(settings, **kwargs)
        dense, (from_dinov2, from_resnet) = keras.layers.Dense, self.settings.channels
        self.dinov2 = DinoV2(self.settings.dinov2, name="dinov2")
        self.resnet = ResNet(self.settings.resnet, name="resnet")
        self.finder = dense(_CELLS**2 * len(Part), kernel_initializer="zeros", name="finder")
        self.looks = dense(from_dinov2, name="looks")
        self.detectors = [dense(_HIDDEN, "relu", name=f"tap{i}") for i in self.settings.resnet.taps]
        self.texture = dense(from_resnet, dtype="float32", name="texture")
        self.whitening = dense(self.settings.width, dtype="float32", name="whitening")

    def build(self, input_shape: tuple[Any, ...]) -> None:
        self.dinov2.build(input_shape)
        self.resnet.build(input_shape)
        tokens = sum(shape[-1] for shape in self.dinov2.compute_output_shape(input_shape))
        self.finder.build((None, tokens))
        self.looks.build((None, tokens))
        shapes = self.resnet.compute_output_shape(input_shape)
        for detector, shape in zip(self.detectors, shapes, strict=True):
            detector.build(shape)
        self.texture.build((None, _HIDDEN * len(shapes)))
        parts = len(Part) - 1
        self.gains = self.add_weight((2, parts, 1), "ones", autocast=False, name="gains")
        self.whitening.build((None, parts * sum(self.settings.channels)))
        self.variances = self.add_weight(
            (self.settings.width,), "ones", trainable=False, name="variances"
        )

    def call(self, images: Any, training: bool = False) -> list[Any]:
        return [self.whitening(ops.concatenate(self.describe(images)[1], -1))[:, None, None]]

    def describe(self, images: Any) -> tuple[Any, list[Any]]:
        """The logits of each cell's `Part`, and a unit vector of all parts from each network."""
        tokens = ops.concatenate(self.dinov2(images), axis=-1)
        rows, columns = tokens.shape[1:3]
        logits = ops.reshape(self.finder(tokens), (-1, rows, columns, _CELLS, _CELLS * len(Part)))
        shape = (-1, _CELLS * rows, _CELLS * columns, len(Part))
        logits = ops.cast(ops.reshape(ops.swapaxes(logits, 2, 3), shape), "float32")
        masks = ops.softmax(logits)[..., 1:]

        looks = _pool(masks, self.looks(tokens))  # (batch, parts, channels)
        maps = zip(self.detectors, self.resnet(images), strict=True)
        counts = ops.concatenate([_pool(masks, detect(each)) for detect, each in maps], axis=-1)
        texture = self.texture(ops.sqrt(counts + 1e-3))
        return logits, [_unit(looks * self.gains[0]), _unit(texture * self.gains[1])]

    def compute_output_shape(self, input_shape: tuple[Any, ...]) -> list[tuple[Any, ...]]:
        return [(input_shape[0], 1, 1, self.settings.width)]

    def load_pretrained(self, has_colour: bool = True) -> None:
        """Loads both networks, and then ours over them. Adapters are folded into the kernels."""
        source = self.settings.file
        tensors = read_weights(source)
        try:
            values = [(each, tensors[name].reshape(each.shape)) for name, each in self.learnt()]
            factors = [
                (dense, tensors[f"{name}/down"], tensors[f"{name}/up"])
                for name, dense in self.adapted()
            ]
        except (KeyError, ValueError) as error:
            raise InputError(
                f"{source} does not fit this backbone ({error}). Give it the settings that those "
                "weights were fitted with."
            ) from None
        self.dinov2.load_pretrained()
        self.resnet.load_pretrained()
        for variable, value in values:
            variable.assign(value)
        for dense, down, up in factors:
            dense.kernel.assign_add(down.astype(np.float32) @ up.astype(np.float32))

    def learnt(self) -> Iterator[tuple[str, keras.Variable]]:
        """The weights that are ours, by their names in a file."""
        yield from ((each.name, each) for each in (self.gains, self.variances))
        for layer in (self.finder, self.looks, *self.detectors, self.texture, self.whitening):
            yield from ((f"{layer.name}/{weight.name}", weight) for weight in layer.weights)
        for layer in [self.resnet.stem, *self.resnet.blocks][: self.settings.refitted]:
            weights = [each for each in layer.weights if not each.name.startswith("moving")]
            yield from ((f"{layer.name}/{index}", each) for index, each in enumerate(weights))

    def adapted(self) -> Iterator[tuple[str, keras.layers.Dense]]:
        """DINOv2's layers whose kernels we change by a product of two thin matrices."""
        for block in self.dinov2.blocks:
            yield from ((f"{block.name}/{dense.name}", dense) for dense in block.dense_layers)


def _pool(masks: Any, maps: Any) -> Any:
    """(batch, parts, channels), the mean of `maps` under each of `masks`."""
    rows, columns = maps.shape[1:3]
    masks = regrid(masks, rows, columns)
    sums = ops.einsum("brcp,brcv->bpv", masks, ops.cast(maps, "float32"))
    return sums / (ops.sum(masks, axis=(1, 2))[..., None] + _FAINT * rows * columns)


def _unit(parts: Any) -> Any:
    vectors = ops.reshape(parts, (-1, parts.shape[1] * parts.shape[2]))
    return vectors * ops.rsqrt(ops.sum(ops.square(vectors), axis=-1, keepdims=True) + 1e-6)
