"""Turning functions of Keras layers into one LiteRT file, with 8-bit kernels."""

import tempfile
from collections.abc import Callable, Mapping
from typing import NamedTuple

import flatbuffers
import keras
import numpy as np
import tensorflow as tf
from ai_edge_litert import schema_py_generated as schema

_WITH_KERNELS = schema.BuiltinOperator.CONV_2D, schema.BuiltinOperator.FULLY_CONNECTED

Rounds = Callable[[str, tuple[int, ...]], bool]
"""Is asked about each layer's path and its kernel's shape, from outputs to inputs."""


class Step(NamedTuple):
    """A function from named tensors to named tensors, and the shapes that it takes."""

    function: Callable[[dict[str, tf.Tensor]], dict[str, tf.Tensor]]
    inputs: Mapping[str, tf.TensorSpec]


def convert(network: keras.layers.Layer, steps: Mapping[str, Step], rounds: Rounds) -> bytes:
    """A file with a signature for each step.

    Kernels are rounded here, and activations as each input passes, so no examples are needed.

    Args:
        network: Holds the steps' weights.
        steps: By the names of their signatures.
        rounds: Chooses the layers that compute in 8 bits. The rest stay exact.
    """
    archive = keras.export.ExportArchive()
    archive.track(network)
    for name, (function, inputs) in steps.items():
        specs = {key: tf.TensorSpec(each.shape, each.dtype, key) for key, each in inputs.items()}
        archive.add_endpoint(name, tf.function(function, autograph=False), [specs])
    with tempfile.TemporaryDirectory() as folder:
        archive.write_out(folder, verbose=False)
        content = tf.lite.TFLiteConverter.from_saved_model(folder, list(steps)).convert()

    model = schema.ModelT.InitFromPackedBuf(content, 0)
    for graph in model.subgraphs:
        for operator in graph.operators:
            if model.operatorCodes[operator.opcodeIndex].builtinCode in _WITH_KERNELS:
                kernel, result = (graph.tensors[x] for x in (operator.inputs[1], *operator.outputs))
                if rounds(result.name.decode(), tuple(kernel.shape)):
                    _round(kernel, model.buffers[kernel.buffer])
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def _round(kernel: schema.TensorT, buffer: schema.BufferT) -> None:
    """Gives each output channel a scale of its own."""
    rows = buffer.data.view(np.float32).reshape(kernel.shape[0], -1)
    scales = np.abs(rows).max(axis=1).clip(1e-12) / 127
    buffer.data = np.round(rows / scales[:, None]).astype(np.int8).view(np.uint8).ravel()
    kernel.type, kernel.quantization = schema.TensorType.INT8, schema.QuantizationParametersT()
    kernel.quantization.scale, kernel.quantization.zeroPoint = scales, np.zeros(len(rows), int)
