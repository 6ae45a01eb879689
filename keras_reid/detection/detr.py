"""DETR (Carion et al., 2020), laid out as its checkpoint on huggingface.co is."""

from collections.abc import Iterator
from typing import Any

import keras
import numpy as np
from keras import ops

from data_pipelines.downloads import read_weights
from keras_reid.backbones.resnet import ResNet
from keras_reid.detection.detector import WEIGHTS

PERSON = 1
"""Among COCO's classes."""

_WIDTH, _HEADS, _HIDDEN, _LAYERS, _QUERIES, _CLASSES = 256, 8, 2048, 6, 100, 92
_TRUNK = "model.backbone.conv_encoder.model."

_Named = Iterator[tuple[str, keras.layers.Layer]]


class Detr(keras.layers.Layer):
    """Maps RGB pixels of any size to 100 objects, with its makers' weights.

    It returns their logits, (batch, 100, 92), of which the last means nothing, and their boxes,
    (batch, 100, 4), as centre, width and height in shares of the picture.
    """

    def __init__(self) -> None:
        super().__init__()
        self.trunk = ResNet({"weights": WEIGHTS, "depth": 50, "taps": [16]})
        self.trunk.build((None, None, None, 3))
        self.projection = _dense(2048, _WIDTH)
        self.encoder = [_Block(reads_memory=False) for _ in range(_LAYERS)]
        self.decoder = [_Block(reads_memory=True) for _ in range(_LAYERS)]
        self.queries = self.add_weight((1, _QUERIES, _WIDTH), "zeros")
        self.norm = _norm()
        self.classifier = _dense(_WIDTH, _CLASSES)
        self.locator = [_dense(_WIDTH, _WIDTH, "relu") for _ in range(2)]
        self.locator.append(_dense(_WIDTH, 4, "sigmoid"))
        self._load()
        self.built = True

    def call(self, pixels: Any) -> tuple[Any, Any]:
        (maps,) = self.trunk(self.trunk.preprocess(pixels))
        batch, rows, columns, _ = ops.shape(maps)
        places = _places(rows, columns)
        memory = ops.reshape(self.projection(maps), (batch, -1, _WIDTH))
        for block in self.encoder:
            memory = block(memory, places)
        objects = ops.zeros((batch, _QUERIES, _WIDTH))
        for block in self.decoder:
            objects = block(objects, self.queries, memory, places)
        boxes = objects = self.norm(objects)
        for layer in self.locator:
            boxes = layer(boxes)
        return self.classifier(objects), boxes

    def _load(self) -> None:
        tensors = read_weights(WEIGHTS)
        self.trunk.set_tensors({name.removeprefix(_TRUNK): x for name, x in tensors.items()})
        self.queries.assign(tensors["model.query_position_embeddings.weight"][None])
        for name, layer in self._named():
            layer.set_weights([tensors[f"{name}.weight"].squeeze().T, tensors[f"{name}.bias"]])

    def _named(self) -> _Named:
        yield "model.input_projection", self.projection
        for half, blocks in (("encoder", self.encoder), ("decoder", self.decoder)):
            for index, block in enumerate(blocks):
                yield from block.named(f"model.{half}.layers.{index}")
        yield "model.decoder.layernorm", self.norm
        yield "class_labels_classifier", self.classifier
        for index, layer in enumerate(self.locator):
            yield f"bbox_predictor.layers.{index}", layer


class _Block(keras.layers.Layer):
    """A post-norm transformer block. A decoder's also attends to the encoder's memory."""

    def __init__(self, reads_memory: bool) -> None:
        super().__init__(name="block")
        self.own = _Attention()
        self.across = _Attention() if reads_memory else None
        self.widen, self.narrow = _dense(_WIDTH, _HIDDEN, "relu"), _dense(_HIDDEN, _WIDTH)
        self.norm = _norm()

    def call(self, tokens: Any, places: Any, memory: Any = None, memory_places: Any = None) -> Any:
        tokens = self.own(tokens, places, tokens, places)
        if self.across is not None:
            tokens = self.across(tokens, places, memory, memory_places)
        return self.norm(tokens + self.narrow(self.widen(tokens)))

    def named(self, prefix: str) -> _Named:
        yield from self.own.named(f"{prefix}.self_attn")
        if self.across is not None:
            yield from self.across.named(f"{prefix}.encoder_attn")
        yield f"{prefix}.fc1", self.widen
        yield f"{prefix}.fc2", self.narrow
        yield f"{prefix}.final_layer_norm", self.norm


class _Attention(keras.layers.Layer):
    """Attention, its residual and its norm. Places join the queries and keys, not the values."""

    def __init__(self) -> None:
        super().__init__(name="attention")
        self.query, self.key, self.value, self.out = (_dense(_WIDTH, _WIDTH) for _ in range(4))
        self.norm = _norm()

    def call(self, tokens: Any, places: Any, sources: Any, source_places: Any) -> Any:
        batch, size = ops.shape(tokens)[0], _WIDTH // _HEADS
        query, key, value = (
            ops.transpose(ops.reshape(each, (batch, -1, _HEADS, size)), (0, 2, 1, 3))
            for each in (
                self.query(tokens + places) / size**0.5,
                self.key(sources + source_places),
                self.value(sources),
            )
        )
        mixed = ops.matmul(ops.softmax(ops.matmul(query, ops.swapaxes(key, 2, 3))), value)
        mixed = ops.reshape(ops.transpose(mixed, (0, 2, 1, 3)), (batch, -1, _WIDTH))
        return self.norm(tokens + self.out(mixed))

    def named(self, prefix: str) -> _Named:
        layers = {"q": self.query, "k": self.key, "v": self.value, "out": self.out}
        yield from ((f"{prefix}.{name}_proj", layer) for name, layer in layers.items())
        yield f"{prefix}_layer_norm", self.norm


def _places(rows: Any, columns: Any) -> Any:
    """(1, rows × columns, width): sines and cosines of each cell's row, then of its column."""
    channels = np.arange(_WIDTH // 2)
    rates = (2 * np.pi / 10_000 ** (channels // 2 * 4 / _WIDTH)).astype(np.float32)
    phases = (channels % 2 * np.pi / 2).astype(np.float32)
    down, across = (
        ops.sin((ops.arange(count, dtype="float32")[:, None] + 1) / length * rates + phases)
        for count, length in ((each, ops.cast(each, "float32")) for each in (rows, columns))
    )
    grid = [ops.repeat(down, columns, axis=0), ops.tile(across, (rows, 1))]
    return ops.concatenate(grid, axis=1)[None]


def _dense(inputs: int, outputs: int, activation: str | None = None) -> keras.layers.Dense:
    layer = keras.layers.Dense(outputs, activation, kernel_initializer="zeros")
    layer.build((None, inputs))
    return layer


def _norm() -> keras.layers.LayerNormalization:
    layer = keras.layers.LayerNormalization(epsilon=1e-5)
    layer.build((None, None, _WIDTH))
    return layer
