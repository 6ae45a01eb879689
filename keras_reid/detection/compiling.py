"""Compiling DETR for LiteRT: `python -m keras_reid.detection.compiling FILE`."""

import math
import sys
from pathlib import Path

import tensorflow as tf

from keras_reid.detection.detr import PERSON, Detr
from keras_reid.lite.converting import Step, convert

_SMALL = 256 * 256
"""A dense layer of up to so many weights stays exact. Rounding the last widens boxes by 13%."""


def compile_detr(network: Detr) -> bytes:
    """From (1, height, width, 3) RGB `pixels` to (1, 100, 5) `objects`: a box, and a chance."""

    def detect(inputs: dict[str, tf.Tensor]) -> dict[str, tf.Tensor]:
        logits, boxes = network(inputs["pixels"])
        return {"objects": tf.concat([boxes, tf.nn.softmax(logits)[..., PERSON, None]], axis=-1)}

    step = Step(detect, {"pixels": tf.TensorSpec((1, None, None, 3), "uint8")})
    return convert(network, {"detect": step}, _rounds)


def _rounds(path: str, shape: tuple[int, ...]) -> bool:
    return math.prod(shape) > _SMALL if len(shape) == 2 else shape[-1] > 3


if __name__ == "__main__":
    Path(sys.argv[1]).write_bytes(compile_detr(Detr()))
