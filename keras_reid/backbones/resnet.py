"""ResNet trunks (He et al., 2016), laid out as torchvision and timm lay them out."""

import math
import re
from collections.abc import Iterator
from typing import Any, Literal, Self

import keras
import numpy as np
from keras import ops
from pydantic import Field, NonNegativeInt, model_validator

from data_pipelines.downloads import read_weights
from data_pipelines.errors import InputError
from keras_reid.backbones.base import Backbone, BackboneSettings
from keras_reid.backbones.conv_norm import ConvNorm

STAGES = {18: (2, 2, 2, 2), 50: (3, 4, 6, 3)}
"""The residual blocks in each stage, by depth."""

_BESIDE_COLOUR = 0.1


class ResNetSettings(BackboneSettings):
    """Which ResNet, and how much of it.

    Attributes:
        weights: A checkpoint in torchvision's layout. Only an explicit null starts at random.
        depth: Its number of layers.
        taps: The residual blocks whose maps are returned, counted from 1, with 0 for the stem.
            Blocks past the last tap are not built.
        frozen: How many blocks descent leaves as they are, with the stem. That makes it cheaper.
    """

    weights: str | None
    depth: Literal[18, 50]
    taps: tuple[NonNegativeInt, ...] = Field(min_length=1)
    frozen: NonNegativeInt = 0

    @model_validator(mode="after")
    def _taps_exist(self) -> Self:
        if max(self.taps) > (blocks := sum(STAGES[self.depth])):
            raise ValueError(f"ResNet-{self.depth} has {blocks} blocks (received taps {self.taps})")
        return self


@keras.saving.register_keras_serializable(package="keras_reid")
class ResNet(Backbone):
    """Gives the feature maps of chosen residual blocks."""

    settings_type = ResNetSettings

    def __init__(self, settings: Any, **kwargs: Any) -> None:
        super().__init__(settings, **kwargs)
        depth = self.settings.depth
        self.stem = ConvNorm(64, 7, stride=2, name="stem")
        places = [(stage, i) for stage, count in enumerate(STAGES[depth]) for i in range(count)]
        self.blocks = [_Block(depth, *place) for place in places[: max(self.settings.taps)]]

    def build(self, input_shape: tuple[int | None, ...]) -> None:
        self.stem.build(input_shape)
        channels = self.stem.filters
        for block in self.blocks:
            block.build((None, None, None, channels))
            channels = block.residual[-1].filters
        if self.settings.frozen:
            self.stem.trainable = False
        for block in self.blocks[: self.settings.frozen]:
            block.trainable = False

    def call(self, images: Any, training: bool = False) -> list[Any]:
        stem = ops.relu(self.stem(images, training=training))
        # After a ReLU, padding with zeros is as good as padding with minus infinity.
        maps = [ops.max_pool(ops.pad(stem, [[0, 0], [1, 1], [1, 1], [0, 0]]), 3, 2, "valid")]
        for block in self.blocks:
            maps.append(block(maps[-1], training=training))
        return [maps[tap] for tap in self.settings.taps]

    def compute_output_shape(self, input_shape: tuple[Any, ...]) -> list[tuple[Any, ...]]:
        batch, height, width, _ = input_shape
        maps = [(4, self.stem.filters)]
        maps += [(4 * 2**block.stage, block.residual[-1].filters) for block in self.blocks]
        return [
            (batch, math.ceil(height / stride), math.ceil(width / stride), channels)
            for stride, channels in (maps[tap] for tap in self.settings.taps)
        ]

    def load_pretrained(self, has_colour: bool = True) -> None:
        self.set_tensors(read_weights(self.settings.weights), has_colour)

    def set_tensors(self, tensors: dict[str, np.ndarray], has_colour: bool = True) -> None:
        """Sets every weight from tensors with torchvision's names.

        A stem with other than three channels takes the red, green and blue kernels in turn.
        Those that follow colour start faint, so that they do not paint over what it knows.
        """
        source, depth = self.settings.weights, self.settings.depth
        blocks = {match[0] for name in tensors if (match := re.match(r"layer\d\.\d+", name))}
        mismatch = f"{source} does not hold the weights of a ResNet-{depth}"
        fix = "Name a checkpoint of that depth in torchvision's layout."
        if len(blocks) != sum(STAGES[depth]):
            raise InputError(f"{mismatch}: it has {len(blocks)} residual blocks. {fix}")

        assignments = []
        for variable, name in self._named_weights():
            value = tensors.get(name, np.empty(0))
            if value.ndim == 4:
                value = value.transpose(2, 3, 1, 0)
                if variable is self.stem.kernel:
                    value = value.take(range(variable.shape[2]), axis=2, mode="wrap")
                    value[:, :, 3:] *= _BESIDE_COLOUR if has_colour else 1
            if value.shape != tuple(variable.shape) or not np.isfinite(value).all():
                raise InputError(f"{mismatch}: '{name}' is missing or does not fit. {fix}")
            assignments.append((variable, value))
        for variable, value in assignments:
            variable.assign(value)

    def _named_weights(self) -> Iterator[tuple[keras.Variable, str]]:
        """Each weight, with torchvision's name for it."""
        for unit, conv, norm in self._units():
            yield unit.kernel, f"{conv}.weight"
            yield unit.norm.gamma, f"{norm}.weight"
            yield unit.norm.beta, f"{norm}.bias"
            yield unit.norm.moving_mean, f"{norm}.running_mean"
            yield unit.norm.moving_variance, f"{norm}.running_var"

    def _units(self) -> Iterator[tuple[ConvNorm, str, str]]:
        yield self.stem, "conv1", "bn1"
        for block in self.blocks:
            prefix = f"layer{block.stage + 1}.{block.index}"
            for number, unit in enumerate(block.residual, start=1):
                yield unit, f"{prefix}.conv{number}", f"{prefix}.bn{number}"
            if block.shortcut is not None:
                yield block.shortcut, f"{prefix}.downsample.0", f"{prefix}.downsample.1"


class _Block(keras.layers.Layer):
    """A basic block at depth 18, a bottleneck at depth 50."""

    def __init__(self, depth: int, stage: int, index: int) -> None:
        super().__init__(name=f"stage{stage + 1}_block{index + 1}")
        self.stage = stage
        self.index = index
        filters = 64 * 2**stage
        stride = 2 if stage > 0 and index == 0 else 1
        if depth == 18:
            shapes = [(filters, 3, stride), (filters, 3, 1)]
        else:
            shapes = [(filters, 1, 1), (filters, 3, stride), (4 * filters, 1, 1)]
        self.residual = [ConvNorm(*shape, name=f"conv{i + 1}") for i, shape in enumerate(shapes)]
        reshapes = index == 0 and (stage > 0 or depth == 50)
        self.shortcut = ConvNorm(shapes[-1][0], 1, stride, name="shortcut") if reshapes else None

    def build(self, input_shape: tuple[int | None, ...]) -> None:
        if self.shortcut is not None:
            self.shortcut.build(input_shape)
        for unit in self.residual:
            unit.build(input_shape)
            input_shape = (None, None, None, unit.filters)

    def call(self, maps: Any, training: bool = False) -> Any:
        skipped = maps if self.shortcut is None else self.shortcut(maps, training=training)
        for unit in self.residual[:-1]:
            maps = ops.relu(unit(maps, training=training))
        return ops.relu(self.residual[-1](maps, training=training) + skipped)
