"""Decoding and resizing in the graph, against the preparation's Pillow and OpenCV."""

import io

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import example, given
from hypothesis import strategies as st
from PIL import Image

from data_pipelines.records import Clip
from serving import pictures
from tests.serving.toy import PREPARATION

decode = tf.function(
    lambda image: pictures.decode(image, PREPARATION.height, PREPARATION.width),
    [tf.TensorSpec([], tf.string)],
    autograph=False,
)


def noise(height, width):
    return Image.fromarray(
        np.random.default_rng(0).integers(256, size=(height, width, 3), dtype="B")
    )


def difference(folder, name, image, **options):
    image.save(folder / name, **options)
    (expected,) = PREPARATION.prepare(Clip(folder / name))["frames"]
    return np.abs(decode((folder / name).read_bytes()).numpy().astype(int) - expected)


@given(st.integers(2, 130), st.integers(2, 70))
@example(64, 32)
@example(64, 16)
def test_any_size_is_resized_as_the_preparation_does(tmp_path_factory, height, width):
    levels = difference(tmp_path_factory.getbasetemp(), "crop.png", noise(height, width))
    assert levels.max() <= 1
    assert levels.mean() < 0.05


@pytest.mark.parametrize(
    ("name", "mode", "options"),
    [
        ("a.jpg", "RGB", {}),
        ("a.jpg", "RGB", {"progressive": True, "subsampling": 0}),
        ("a.jpg", "L", {}),
        ("a.jpg", "CMYK", {}),
        *(("a.png", mode, {}) for mode in ("L", "LA", "P", "RGBA", "1")),
    ],
)
def test_every_kind_of_file_is_decoded_alike(tmp_path, name, mode, options):
    assert difference(tmp_path, name, noise(32, 16).convert(mode), **options).max() == 0


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(("name", "endian"), [("a.jpg", "<"), ("a.jpg", ">"), ("a.png", ">")])
def test_a_photo_is_turned_upright(tmp_path, orientation, name, endian):
    exif = Image.Exif()
    exif.endian = endian
    exif.update({0x10F: "A maker", 0x112: orientation, 0x131: "A program"})
    assert difference(tmp_path, name, noise(50, 40), exif=exif).max() <= 1


@pytest.mark.parametrize(
    ("mode", "kind", "pixels"),
    [("RGB", "JPEG", 2100), ("RGB", "PNG", 2100), ("I;16", "PNG", 0), ("P", "GIF", 0)],
)
def test_the_size_comes_from_the_header(mode, kind, pixels):
    Image.new(mode, (300, 7)).save(file := io.BytesIO(), kind)
    assert pictures.declared_pixels(tf.constant(file.getvalue())) == pixels
