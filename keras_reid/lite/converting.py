"""Turning Keras layers into a LiteRT file with 8-bit kernels, or into a frozen graph."""

import copy
import tempfile
from collections.abc import Callable, Mapping
from typing import NamedTuple

import flatbuffers
import keras
import numpy as np
import tensorflow as tf
from ai_edge_litert import schema_py_generated as schema

from keras_reid.lite.frozen import OUTPUTS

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
    _round_kernels(model, rounds)
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def freeze(network: keras.layers.Layer, inputs: Mapping[str, tf.TensorSpec]) -> bytes:
    """A `GraphDef` of a network from named tensors to named tensors, which holds its weights."""
    values = [(variable, variable.numpy()) for variable in network.variables]

    def forward(batch: dict[str, tf.Tensor]) -> list[tf.Tensor]:
        with keras.StatelessScope([(variable, tf.constant(x)) for variable, x in values]):
            return [tf.identity(x, OUTPUTS + name) for name, x in network(batch).items()]

    graph = tf.function(forward, [inputs], autograph=False).get_concrete_function().graph
    return graph.as_graph_def().SerializeToString()


def _round_kernels(model: schema.ModelT, rounds: Rounds) -> None:
    """Gives each chosen layer a rounded copy, since layers with equal kernels share one."""
    for graph in model.subgraphs:
        for operator in graph.operators:
            if model.operatorCodes[operator.opcodeIndex].builtinCode in _WITH_KERNELS:
                kernel, result = (graph.tensors[x] for x in (operator.inputs[1], *operator.outputs))
                if rounds(result.name.decode(), tuple(kernel.shape)):
                    operator.inputs = [operator.inputs[0], len(graph.tensors), *operator.inputs[2:]]
                    graph.tensors.append(_add_rounded(model, kernel))
    used = {
        graph.tensors[index].buffer
        for graph in model.subgraphs
        for indices in (graph.outputs, *(operator.inputs for operator in graph.operators))
        for index in indices
    }
    for index in set(range(len(model.buffers))) - used - {x.buffer for x in model.metadata}:
        model.buffers[index].data = None


def _add_rounded(model: schema.ModelT, kernel: schema.TensorT) -> schema.TensorT:
    """Each output channel gets a scale of its own."""
    rows = model.buffers[kernel.buffer].data.view(np.float32).reshape(kernel.shape[0], -1)
    scales = np.abs(rows).max(axis=1).clip(1e-12) / 127
    rounded, buffer = copy.copy(kernel), schema.BufferT()
    buffer.data = np.round(rows / scales[:, None]).astype(np.int8).view(np.uint8).ravel()
    rounded.type, rounded.quantization = schema.TensorType.INT8, schema.QuantizationParametersT()
    rounded.quantization.scale, rounded.quantization.zeroPoint = scales, np.zeros(len(rows), int)
    rounded.buffer = len(model.buffers)
    model.buffers.append(buffer)
    return rounded
