"""The signature that takes clips as JPEG or PNG crops, of any size and any length."""

from collections.abc import Callable
from typing import TypeGuard

import tensorflow as tf

from data_pipelines.limits import MAX_CLIP_FRAMES, MAX_COLOUR_PIXELS
from data_pipelines.preparation import Preparation
from data_pipelines.video.preparation import VideoPreparation
from data_pipelines.windows import Windows
from keras_reid.models.learner import Tensors
from serving import pictures
from serving.guards import count_checks, passing, with_shapes

MAX_CLIP_PIXELS = 2**28
"""Pixels in all the images of one clip that are decoded."""

INPUTS = {
    "images": tf.TensorSpec([None, None], tf.string, "images"),
    "count": tf.TensorSpec([None], tf.int32, "count"),
}


def takes_images(preparation: Preparation) -> TypeGuard[VideoPreparation]:
    """Whether crops are all that the model needs."""
    return isinstance(preparation, VideoPreparation) and list(preparation.arrays) == ["frames"]


def embed_images(
    model: Callable[[Tensors], Tensors], preparation: VideoPreparation, batch: Tensors
) -> Tensors:
    """The model's outputs for the windows that `Embedder` picks. Other frames are not decoded.

    Clips run one at a time, so a request needs no more memory than its longest.
    """
    batch = with_shapes(batch)
    length = tf.shape(batch["images"])[1]
    too_long = length <= MAX_CLIP_FRAMES, f"a clip has at most {MAX_CLIP_FRAMES} images"
    batch = passing(batch, [*count_checks(batch["count"], batch["images"], "images"), too_long])
    windows = preparation.windows
    most = tf.size(_starts(windows, length))

    def embed(clip: Tensors) -> Tensors:
        frames, places = _pack(windows, clip["count"])
        pixels = _decode(tf.gather(clip["images"], frames), preparation)
        outputs = dict(model({"frames": pixels[None], "count": tf.shape(frames)}))
        per_window = outputs.pop("embedding_count")[0] // (places[-1] + 1)
        rows = tf.reshape(places[:, None] * per_window + tf.range(per_window), [-1])
        padding = [[0, most * per_window - tf.size(rows)]]
        return {"embedding_count": tf.size(rows)} | {
            name: tf.pad(tf.gather(each[0], rows), padding + [[0, 0]] * (each.shape.rank - 2))
            for name, each in outputs.items()
        }

    one_clip = tf.function(embed, autograph=False).get_concrete_function(
        {name: tf.TensorSpec(spec.shape[1:], spec.dtype) for name, spec in INPUTS.items()}
    )
    return tf.map_fn(
        one_clip, batch, parallel_iterations=1, fn_output_signature=one_clip.output_dtypes
    )


def _starts(windows: Windows, frames: tf.Tensor) -> tf.Tensor:
    """`Windows.starts`, in the graph."""
    last = tf.maximum(frames - windows.length, 0) // windows.step
    kept = tf.minimum(last + 1, windows.limit)
    spread = tf.cast(tf.range(kept), tf.float64) * (last / tf.maximum(kept - 1, 1))
    return tf.cast(tf.round(spread), tf.int32) * windows.step


def _pack(windows: Windows, count: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """A shorter clip with the same windows: its frames, and which of its windows are those."""
    starts = _starts(windows, count)
    stride = -(-windows.length // windows.step) * windows.step
    steps = tf.minimum(starts[1:] - starts[:-1], stride)
    packed = tf.cumsum(tf.pad(steps, [[1, 0]]))
    frames = tf.range(packed[-1] + tf.minimum(count, windows.length))
    window = tf.searchsorted(packed, frames, side="right") - 1
    return frames + tf.gather(starts - packed, window), packed // windows.step


def _decode(images: tf.Tensor, preparation: VideoPreparation) -> tf.Tensor:
    pixels = tf.map_fn(pictures.declared_pixels, images, fn_output_signature=tf.float64)
    checks = [
        (pixels > 0, "an image is not a JPEG or a PNG of colour or 8-bit grey"),
        (pixels <= MAX_COLOUR_PIXELS, f"an image has more than {MAX_COLOUR_PIXELS} pixels"),
        (
            tf.reduce_sum(pixels) <= MAX_CLIP_PIXELS,
            f"the images of a clip have more than {MAX_CLIP_PIXELS} pixels: scale them down",
        ),
    ]
    return tf.map_fn(
        lambda image: pictures.decode(image, preparation.height, preparation.width),
        passing({"images": images}, checks)["images"],
        fn_output_signature=tf.uint8,
    )
