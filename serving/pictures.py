"""From an encoded crop to a prepared frame, inside the graph.

This is the twin of `data_pipelines.video`'s reading and cropping, for clients without Python.
"""

import numpy as np
import tensorflow as tf

_JPEG = b"\xff\xd8\xff"
_PNG = b"\x89PNG\r\n\x1a\n\0\0\0\x0dIHDR"
_EXIF_BYTES = 2**17
"""How far into a file its orientation is looked for."""
_EXIF_MARKS = np.frombuffer(b"if\0\0II*\0eXIfII*\0if\0\0MM\0*eXIfMM\0*", np.int64)
"""The end of JPEG's or PNG's tag, then TIFF's little-endian or big-endian signature."""
_ORIENTATION = 0x112


def declared_pixels(image: tf.Tensor) -> tf.Tensor:
    """How many pixels a JPEG or a PNG of colour or grey declares. Anything else has none."""

    def from_png() -> tf.Tensor:
        fields = tf.cast(tf.io.decode_raw(image, tf.uint8, fixed_length=26), tf.float64)
        sides = tf.linalg.matvec(tf.reshape(fields[16:24], (2, 4)), 256.0 ** np.arange(3, -1, -1))
        is_depth = (fields[24] == 16) & (fields[25] == 0)
        return tf.reduce_prod(sides) * tf.cast(_starts_with(image, _PNG) & ~is_depth, tf.float64)

    def from_jpeg() -> tf.Tensor:
        return tf.reduce_prod(tf.cast(tf.image.extract_jpeg_shape(image)[:2], tf.float64))

    return tf.cond(_starts_with(image, _JPEG), from_jpeg, from_png)


def decode(image: tf.Tensor, height: int, width: int) -> tf.Tensor:
    """(height, width, 3) RGB bytes, upright. Check `declared_pixels` first."""
    # Whatever its name says, this operation decodes PNG too.
    pixels = tf.io.decode_jpeg(image, channels=3, dct_method="INTEGER_ACCURATE")
    resized = _resize(_upright(pixels, _orientation(image)), height, width)
    return tf.ensure_shape(tf.cast(resized, tf.uint8), (height, width, 3))


def _starts_with(image: tf.Tensor, start: bytes) -> tf.Tensor:
    return tf.strings.substr(image, 0, len(start)) == start


def _orientation(image: tf.Tensor) -> tf.Tensor:
    """EXIF's orientation, from 1 to 8, or 0 if there is none."""
    head = tf.io.decode_raw(tf.strings.substr(image, 0, _EXIF_BYTES), tf.uint8)
    runs = tf.bitcast(tf.stack([head[shift : shift - 8] for shift in range(8)], 1), tf.int64)
    found = tf.where(runs[:, None] == _EXIF_MARKS)  # Rows of position and mark.

    def read() -> tf.Tensor:
        tiff = tf.cast(head[found[0, 0] + 4 :], tf.int64)

        def numbers(offsets: tf.Tensor, size: int) -> tf.Tensor:
            places = tf.minimum(offsets[..., None] + np.arange(size), tf.size(tiff, tf.int64) - 1)
            powers = 256 ** np.arange(size)
            weights = tf.where(found[0, 1] < 2, powers, powers[::-1])
            return tf.reduce_sum(tf.gather(tiff, places) * weights, axis=-1)

        directory = numbers(tf.constant(4, tf.int64), 4)
        entries = directory + 2 + 12 * tf.range(numbers(directory, 2))
        values = tf.where(numbers(entries, 2) == _ORIENTATION, numbers(entries + 8, 2), 0)
        return tf.cast(tf.reduce_sum(values), tf.int32)

    return tf.cond(tf.size(found) > 0, read, lambda: 0)


def _upright(pixels: tf.Tensor, orientation: tf.Tensor) -> tf.Tensor:
    def among(*values: int) -> tf.Tensor:
        return tf.reduce_any(orientation == tf.constant(values))

    pixels = tf.transpose(pixels, tf.where(among(5, 6, 7, 8), [1, 0, 2], [0, 1, 2]))
    return tf.reverse(pixels, tf.where([among(3, 4, 7, 8), among(2, 3, 6, 7)])[:, 0])


def _resize(pixels: tf.Tensor, height: int, width: int) -> tf.Tensor:
    """As OpenCV's area filter if the picture loses rows, and otherwise as its linear one."""
    rows, columns = tf.shape(pixels)[0], tf.shape(pixels)[1]
    by_area = rows > height

    def average() -> tf.Tensor:
        means = tf.raw_ops.ResizeArea(images=pixels[None], size=(height, width))[0]
        is_halved = (rows == 2 * height) & (columns == 2 * width)  # Only then are ties rounded up.
        return tf.cast(tf.where(is_halved, means + 0.5, tf.round(means)), tf.int32)

    def interpolate() -> tf.Tensor:
        down, down_weights = _neighbours(rows, height, by_area)
        across, across_weights = _neighbours(columns, width, by_area)
        places = down[:, :, None, None] * columns + across  # (height, 2, width, 2)
        corners = tf.cast(tf.gather(tf.reshape(pixels, (-1, 3)), places), tf.int32)
        # OpenCV's own fixed point. A whitened model notices even the bias of its rounding.
        lines = tf.reduce_sum(corners * across_weights[..., None], axis=3) // 16
        quarters = lines * down_weights[..., None, None] // 2**16
        return (tf.reduce_sum(quarters, axis=1) + 2) // 4

    return tf.cond(by_area & (columns >= width), average, interpolate)


def _neighbours(source: tf.Tensor, size: int, by_area: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """On one axis, the two source pixels of each result, and their weights out of 2,048.

    OpenCV's area filter also reads only two, on both axes, once either of them grows.
    """
    growth = size / tf.cast(source, tf.float64)
    scale, targets = 1 / growth, np.arange(size, dtype=np.float64)
    start = tf.floor(targets * scale)
    overhang = tf.maximum(targets + 1 - (start + 1) * growth, 0)
    position = tf.where(by_area, start + overhang % 1, (targets + 0.5) * scale - 0.5)
    position = tf.cast(position, tf.float32)
    pair = tf.floor(position)[:, None] + [0, 1]
    weights = tf.round(2048 * (1 - tf.abs(pair - position[:, None])))
    return tf.clip_by_value(tf.cast(pair, tf.int32), 0, source - 1), tf.cast(weights, tf.int32)
