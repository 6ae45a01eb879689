"""DINOv2's small vision transformer (Oquab et al., 2023), laid out as transformers lays it out."""

from collections.abc import Iterator
from typing import Annotated, Any

import cv2
import keras
import numpy as np
from keras import ops
from pydantic import Field, NonNegativeInt

from data_pipelines.downloads import read_weights
from data_pipelines.errors import InputError
from keras_reid.backbones.adapted_dense import AdaptedDense
from keras_reid.backbones.base import Backbone, BackboneSettings

PATCH = 14
_WIDTH, _HEADS, _BLOCKS = 384, 6, 12
_GRID = 37  # The checkpoint knows the positions of this many patches a side.


class DinoV2Settings(BackboneSettings):
    """How much of the network is used.

    Attributes:
        weights: A checkpoint in transformers' layout. Only an explicit null starts at random.
        taps: The blocks whose patch tokens are returned, counted from 1, each through the final
            normalisation. Blocks past the last tap are not built.
        rank: Above 0, descent changes only adapters of this rank (Hu et al., 2021).
    """

    weights: str | None = "facebook/dinov2-small"
    taps: tuple[Annotated[int, Field(ge=1, le=_BLOCKS)], ...] = Field((_BLOCKS,), min_length=1)
    rank: NonNegativeInt = 0


@keras.saving.register_keras_serializable(package="keras_reid")
class DinoV2(Backbone):
    """Gives maps with a cell for each 14×14 patch of a colour image."""

    settings_type = DinoV2Settings

    def __init__(self, settings: Any, **kwargs: Any) -> None:
        super().__init__(settings, **kwargs)
        self.patches = keras.layers.Conv2D(_WIDTH, PATCH, PATCH, name="patches")
        numbers = range(1, max(self.settings.taps) + 1)
        self.blocks = [_Block(self.settings.rank, name=f"block{each}") for each in numbers]
        self.norm = _norm("norm")

    def build(self, input_shape: tuple[Any, ...]) -> None:
        _, height, width, channels = input_shape
        if height % PATCH or width % PATCH or channels != 3:
            raise InputError(
                f"DINOv2 reads colour alone, in patches of {PATCH} pixels. Give its stream the "
                f"inputs [rgb], and make input.height and input.width multiples of {PATCH} "
                f"(received {height}×{width}, with {channels} channels)."
            )
        self.patches.build(input_shape)
        self.summary = self.add_weight((1, 1, _WIDTH), "zeros", name="summary")
        shape = (1, 1 + _GRID**2, _WIDTH)
        self.positions = self.add_weight(shape, "random_normal", name="positions")
        for layer in (*self.blocks, self.norm):
            layer.build((None, None, _WIDTH))
        if self.settings.rank:
            for variable, _ in self._named_weights():
                variable.trainable = False

    def call(self, images: Any, training: bool = False) -> list[Any]:
        cells = self.patches(images)
        rows, columns = cells.shape[1:3]
        tokens = ops.reshape(cells + self._positions(rows, columns), (-1, rows * columns, _WIDTH))
        summary = ops.zeros_like(tokens[:, :1]) + self.summary + self.positions[:, :1]
        states = [ops.concatenate([summary, tokens], axis=1)]
        for block in self.blocks:
            states.append(block(states[-1]))
        maps = (self.norm(states[tap][:, 1:]) for tap in self.settings.taps)
        return [ops.reshape(each, (-1, rows, columns, _WIDTH)) for each in maps]

    def compute_output_shape(self, input_shape: tuple[Any, ...]) -> list[tuple[Any, ...]]:
        batch, height, width, _ = input_shape
        return [(batch, height // PATCH, width // PATCH, _WIDTH)] * len(self.settings.taps)

    def load_pretrained(self, has_colour: bool = True) -> None:
        source = self.settings.weights
        tensors = read_weights(source)
        assignments = []
        for variable, names in self._named_weights():
            parts = [tensors.get(name, np.empty(0)) for name in names]
            value = np.concatenate(parts) if len({part.shape for part in parts}) == 1 else parts[0]
            if value.ndim in (2, 4):  # PyTorch's kernels have their outputs first.
                value = value.transpose(*range(2, value.ndim), 1, 0)
            if value.shape != tuple(variable.shape) or not np.isfinite(value).all():
                raise InputError(
                    f"{source} does not hold the weights of DINOv2-small: '{names[0]}' is missing "
                    "or does not fit. Name a checkpoint in transformers' layout."
                )
            assignments.append((variable, value))
        for variable, value in assignments:
            variable.assign(value)

    def _positions(self, rows: int, columns: int) -> Any:
        """The checkpoint's grid of positions, resampled with PyTorch's bicubic kernel."""
        down, across = (
            ops.cast(
                cv2.resize(np.eye(_GRID), (_GRID, side), None, 0, 0, cv2.INTER_CUBIC),
                self.compute_dtype,
            )
            for side in (rows, columns)
        )
        grid = ops.matmul(down, ops.reshape(self.positions[0, 1:], (_GRID, -1)))
        return ops.einsum("cg,rgw->rcw", across, ops.reshape(grid, (rows, _GRID, _WIDTH)))

    def _named_weights(self) -> Iterator[tuple[keras.Variable, list[str]]]:
        """Each weight, with the names of the checkpoint's tensors that are joined to form it."""
        yield self.summary, ["embeddings.cls_token"]
        yield self.positions, ["embeddings.position_embeddings"]
        layers = [(self.patches, ["embeddings.patch_embeddings.projection"])]
        layers.append((self.norm, ["layernorm"]))
        for index, block in enumerate(self.blocks):
            prefix = f"encoder.layer.{index}"
            yield block.attention_gain, [f"{prefix}.layer_scale1.lambda1"]
            yield block.mlp_gain, [f"{prefix}.layer_scale2.lambda1"]
            roles = ("query", "key", "value")
            layers += [
                (block.attention_norm, [f"{prefix}.norm1"]),
                (block.roles, [f"{prefix}.attention.attention.{role}" for role in roles]),
                (block.merge, [f"{prefix}.attention.output.dense"]),
                (block.mlp_norm, [f"{prefix}.norm2"]),
                (block.expand, [f"{prefix}.mlp.fc1"]),
                (block.contract, [f"{prefix}.mlp.fc2"]),
            ]
        for layer, names in layers:
            for variable, kind in zip(layer.weights[:2], ("weight", "bias"), strict=True):
                yield variable, [f"{name}.{kind}" for name in names]


class _Block(keras.layers.Layer):
    """Self-attention and then a perceptron, each normalised first and added to the tokens."""

    def __init__(self, rank: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.attention_norm = _norm("attention_norm")
        self.roles = AdaptedDense(3 * _WIDTH, rank, name="roles")
        self.merge = AdaptedDense(_WIDTH, rank, name="merge")
        self.mlp_norm = _norm("mlp_norm")
        self.expand = AdaptedDense(4 * _WIDTH, rank, name="expand")
        self.contract = AdaptedDense(_WIDTH, rank, name="contract")

    @property
    def dense_layers(self) -> tuple[AdaptedDense, ...]:
        return self.roles, self.merge, self.expand, self.contract

    def build(self, input_shape: tuple[Any, ...]) -> None:
        for layer in (self.attention_norm, self.roles, self.merge, self.mlp_norm, self.expand):
            layer.build(input_shape)
        self.contract.build((None, None, 4 * _WIDTH))
        self.attention_gain = self.add_weight((_WIDTH,), "ones", name="attention_gain")
        self.mlp_gain = self.add_weight((_WIDTH,), "ones", name="mlp_gain")

    def call(self, tokens: Any) -> Any:
        count, size = tokens.shape[1], _WIDTH // _HEADS
        roles = ops.reshape(self.roles(self.attention_norm(tokens)), (-1, count, 3, _HEADS, size))
        query, key, value = ops.unstack(ops.transpose(roles, (2, 0, 3, 1, 4)))
        weights = ops.softmax(ops.einsum("bhqc,bhkc->bhqk", query, key) * size**-0.5)
        heard = ops.transpose(ops.matmul(weights, value), (0, 2, 1, 3))
        tokens += self.attention_gain * self.merge(ops.reshape(heard, (-1, count, _WIDTH)))
        hidden = ops.gelu(self.expand(self.mlp_norm(tokens)), approximate=False)
        return tokens + self.mlp_gain * self.contract(hidden)


def _norm(name: str) -> keras.layers.Layer:
    return keras.layers.LayerNormalization(epsilon=1e-6, name=name)
