"""A ready model in Keras. `python -m keras_reid.ready.building NAME FILE` compiles it."""

import sys
from pathlib import Path

import tensorflow as tf

from keras_reid.lite.converting import Step, convert
from keras_reid.models.factory import model_class, model_settings
from keras_reid.ready.description import Description
from keras_reid.runs.embedder import KerasEmbedder


def build_ready(name: str) -> KerasEmbedder:
    """The ready model `name` in float32, as it is exported. Its public weights are fetched once."""
    description = Description.of(name)
    recipe = description.recipe
    model = model_class(recipe.model["name"])(recipe.input, model_settings(recipe), people=1)
    model.create_weights()
    model.load_pretrained()
    return KerasEmbedder(model, description.card, address=name)


def compile_ready(name: str) -> bytes:
    """The steps that `ReadyEmbedder` takes. The costly one has a fixed shape, which is faster."""
    model = build_ready(name).model
    (stream,), inputs = model.streams, model.input_signature
    frame = {
        "frames": tf.TensorSpec((1, *inputs["frames"].shape[2:]), tf.uint8),
        "mirrored": tf.TensorSpec((1,), tf.bool),
    }
    features = tf.TensorSpec((None, None, stream.settings.stripes, stream.channels))
    steps = {
        "list": Step(model.list_frames, inputs),
        "encode": Step(lambda frames: {"main": stream.features(frames)}, frame),
        "head": Step(model.head, {"main": features, "count": inputs["count"]}),
    }
    # Both networks' blocks are nearly all of the work.
    return convert(model, steps, lambda path, _: "/block" in path or "/stage" in path)


if __name__ == "__main__":
    Path(sys.argv[2]).write_bytes(compile_ready(sys.argv[1]))
