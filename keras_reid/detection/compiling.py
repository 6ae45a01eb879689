"""Compiling DETR for LiteRT, in 8 bits: `python -m keras_reid.detection.compiling FILE`.

Weights are rounded here, and activations as each picture passes, so no pictures are needed.
"""

import sys
from pathlib import Path

import flatbuffers
import numpy as np
import tensorflow as tf
from ai_edge_litert import schema_py_generated as schema

from data_pipelines.storage import atomic_path
from keras_reid.detection.detr import PERSON, Detr

_SMALL = 256 * 256
"""A dense layer of up to so many weights stays exact. Rounding the last widens boxes by 13%."""


def compile_detr(network: Detr) -> bytes:
    """A model from (1, height, width, 3) RGB bytes to (1, 100, 5): a box, and a person's chance."""

    @tf.function(input_signature=[tf.TensorSpec((1, None, None, 3), "uint8")], autograph=False)
    def detect(pixels: tf.Tensor) -> tf.Tensor:
        logits, boxes = network(pixels)
        return tf.concat([boxes, tf.nn.softmax(logits)[..., PERSON, None]], axis=-1)

    converter = tf.lite.TFLiteConverter.from_concrete_functions([detect.get_concrete_function()])
    model = schema.ModelT.InitFromPackedBuf(converter.convert(), 0)
    (graph,) = model.subgraphs
    for operator in graph.operators:
        code = model.operatorCodes[operator.opcodeIndex].builtinCode
        if code in (schema.BuiltinOperator.CONV_2D, schema.BuiltinOperator.FULLY_CONNECTED):
            kernel = graph.tensors[operator.inputs[1]]
            is_dense = len(kernel.shape) == 2
            if kernel.shape.prod() > _SMALL if is_dense else kernel.shape[-1] > 3:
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


if __name__ == "__main__":
    with atomic_path(Path(sys.argv[1])) as draft:
        draft.write_bytes(compile_detr(Detr()))
