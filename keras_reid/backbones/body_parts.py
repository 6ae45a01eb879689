"""The ready model's backbone: DINOv2 finds a body's parts, and it and a ResNet describe each."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import keras
import numpy as np
from keras import ops
from pydantic import PositiveInt

from data_pipelines.downloads import read_weights
from data_pipelines.errors import InputError
from keras_reid.backbones.adapted_dense import AdaptedDense
from keras_reid.backbones.base import Backbone, BackboneSettings
from keras_reid.backbones.dinov2 import DinoV2, DinoV2Settings
from keras_reid.backbones.part_finder import PARTS, PartFinder, pool_parts
from keras_reid.backbones.resnet import ResNet, ResNetSettings
from keras_reid.backbones.shipped import own_weights


class BodyPartsSettings(BackboneSettings):
    """The two networks, and what is learnt on top of them.

    Attributes:
        weights: What `python -m keras_reid.ready` wrote: a shipped file's name, or a path.
        dinov2: The network that finds the parts.
        resnet: The network that sees their colour and texture more finely.
        channels: How many numbers describe one part.
    """

    weights: str | None
    dinov2: DinoV2Settings
    resnet: ResNetSettings
    channels: PositiveInt


@keras.saving.register_keras_serializable(package="keras_reid")
class BodyParts(Backbone):
    """Gives one cell for the whole person.

    Over synthetic people, its channels have a mean of zero, are uncorrelated, and vary alike
    within one person. They are in falling order of their `variances` over everyone.
    """

    settings_type = BodyPartsSettings

    def __init__(self, settings: Any, **kwargs: Any) -> None:
        super().__init__(settings, **kwargs)
        self.dinov2 = DinoV2(self.settings.dinov2, name="dinov2")
        self.resnet = ResNet(self.settings.resnet, name="resnet")
        self.finder = PartFinder(name="finder")
        self.width = PARTS * self.settings.channels
        dense = partial(keras.layers.Dense, dtype="float32")
        self.choice = dense(self.settings.channels, use_bias=False, name="choice")
        self.whitening = dense(self.width, name="whitening")

    def build(self, input_shape: tuple[Any, ...]) -> None:
        self.dinov2.build(input_shape)
        self.resnet.build(input_shape)
        from_dinov2, from_resnet = (
            sum(shape[-1] for shape in network.compute_output_shape(input_shape))
            for network in (self.dinov2, self.resnet)
        )
        self.finder.build((None, from_dinov2))
        self.choice.build((None, from_dinov2 + from_resnet))
        self.whitening.build((None, self.width))
        self.variances = self.add_weight((self.width,), "ones", trainable=False, name="variances")

    def call(self, images: Any, training: bool = False) -> list[Any]:
        whole = ops.reshape(self.choice(self.describe(images)), (-1, self.width))
        return [self.whitening(whole)[:, None, None]]

    def describe(self, images: Any) -> Any:
        """(batch, parts, channels): DINOv2's mean over a part, the ResNet's root mean square."""
        tokens = ops.concatenate(self.dinov2(images), axis=-1)
        logits = self.finder(tokens)
        squares = (pool_parts(logits, ops.square(each)) for each in self.resnet(images))
        roots = (ops.sqrt(each + 1e-6) for each in squares)
        return ops.concatenate([pool_parts(logits, tokens), *roots], axis=-1)

    def compute_output_shape(self, input_shape: tuple[Any, ...]) -> list[tuple[Any, ...]]:
        return [(input_shape[0], 1, 1, self.width)]

    def load_pretrained(self, has_colour: bool = True) -> None:
        """Loads both networks, and then ours over them. Adapters are folded into the kernels."""
        source = own_weights(self.settings.weights)
        tensors = {name: each.astype(np.float32) for name, each in read_weights(source).items()}
        try:
            values = [(each, tensors[name].reshape(each.shape)) for name, each in self.learnt()]
            changes = [
                (dense.kernel, tensors[f"{name}/down"] @ tensors[f"{name}/up"])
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
        for kernel, change in changes:
            kernel.assign_add(change)

    def learnt(self) -> Iterator[tuple[str, keras.Variable]]:
        """The weights that are ours, by their names in a file."""
        yield "variances", self.variances
        for layer in (self.finder, self.choice, self.whitening):
            yield from ((f"{layer.name}/{weight.name}", weight) for weight in layer.weights)

    def adapted(self) -> Iterator[tuple[str, AdaptedDense]]:
        """DINOv2's layers whose kernels we change by a product of two thin matrices."""
        for block in self.dinov2.blocks:
            yield from ((f"{block.name}/{dense.name}", dense) for dense in block.dense_layers)
