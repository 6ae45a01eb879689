"""Compiling a model for its embedder: `python -m keras_reid.runs.compiling RUN FILE`."""

import sys
from pathlib import Path

import tensorflow as tf

from keras_reid.lite.converting import Step, convert, freeze
from keras_reid.models.base import ReidModel
from keras_reid.models.learner import Tensors
from keras_reid.runs.embedder import KerasEmbedder
from keras_reid.runs.folder import Run


def write_compiled(model: ReidModel, file: Path) -> None:
    """Writes any model's frozen graph to a `.pb` file, or a colour model to a `.tflite` file."""
    file.write_bytes(freeze(model, model.input_signature) if file.suffix == ".pb" else _lite(model))


def _lite(model: ReidModel) -> bytes:
    """The steps that `LiteEmbedder` takes. The costly one has a fixed shape, which is faster."""

    def encode(frames: Tensors) -> Tensors:
        features = {}
        for stream in model.streams:
            with tf.name_scope("int8" if stream.settings.int8 else "exact"):
                features[stream.name] = stream.features(frames)
        return features

    def rounds(path: str, _: object) -> bool:
        """A backbone's blocks are nearly all of its work. Fused layers list the last first."""
        layer = path.partition(";")[0]
        return layer.startswith("int8") and ("/block" in layer or "/stage" in layer)

    inputs = model.input_signature
    frame = {"mirrored": tf.TensorSpec((1,), tf.bool)} | {
        name: tf.TensorSpec((1, *array.shape), array.dtype)
        for name, array in model.preparation.arrays.items()
    }
    features = {
        stream.name: tf.TensorSpec((None, None, stream.settings.stripes, stream.channels))
        for stream in model.streams
    }
    steps = {
        "list": Step(model.list_frames, inputs),
        "encode": Step(encode, frame),
        "head": Step(model.head, features | {"count": inputs["count"]}),
    }
    return convert(model, steps, rounds)


if __name__ == "__main__":
    write_compiled(KerasEmbedder.from_run(Run(Path(sys.argv[1]))).model, Path(sys.argv[2]))
