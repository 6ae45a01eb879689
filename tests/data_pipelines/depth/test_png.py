import io

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image

from data_pipelines.depth.reading.images import read_image
from data_pipelines.depth.reading.png import decode_plain_png

DEPTH = np.random.default_rng(0).integers(2**16, size=(90, 120), dtype=np.uint16)


def encode(values, *settings):
    return cv2.imencode(".png", values, settings)[1].tobytes()


@given(arrays(np.uint16, array_shapes(min_dims=2, max_dims=2, min_side=2, max_side=30)))
def test_whatever_is_decoded_is_what_was_written(values):
    decoded = decode_plain_png(encode(values))
    assert decoded is None or decoded.tolist() == values.tolist()


def test_opencvs_files_are_decoded():
    np.testing.assert_array_equal(decode_plain_png(encode(DEPTH)), DEPTH)


@pytest.mark.parametrize("level", [0, 1, 6])
def test_other_writers_files_are_read_too(tmp_path, level):
    Image.fromarray(DEPTH).save(file := io.BytesIO(), "PNG", compress_level=level)
    (tmp_path / "0.png").write_bytes(file.getvalue())
    np.testing.assert_array_equal(read_image(tmp_path / "0.png"), DEPTH)


@given(st.integers(0, len(encode(DEPTH)) - 1) | st.integers(0, 60), st.integers(1, 255))
def test_damage_never_gives_other_values(place, flip):
    content = bytearray(encode(DEPTH))
    assert decode_plain_png(bytes(content[:place])) is None
    content[place] ^= flip
    decoded = decode_plain_png(bytes(content))
    assert decoded is None or np.array_equal(decoded, DEPTH)
