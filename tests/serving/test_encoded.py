"""The signature for JPEG and PNG crops, in the loader that TF-Serving uses."""

import io
import struct

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from data_pipelines.records import Clip
from data_pipelines.synthetic.dataset import write_walkers
from data_pipelines.windows import Windows
from serving import encoded
from tests.serving.exported import exported


@pytest.fixture(scope="module")
def colour(tmp_path_factory):
    changes = {"input.flow": False, "input.windows.limit": 5, "model.guide": None}
    yield from exported("video", tmp_path_factory, changes)


def request(*clips):
    """Pads with the first element, as TF-Serving's batcher does."""
    longest = max(map(len, clips))
    rows = [clip + clips[0][:1] * (longest - len(clip)) for clip in clips]
    return {"images": np.array(rows, object), "count": np.int32([len(clip) for clip in clips])}


def encode(kind, size=(16, 32), mode="RGB"):
    Image.new(mode, size).save(file := io.BytesIO(), kind)
    return file.getvalue()


def test_crops_of_any_size_agree_with_local_preparation(colour, tmp_path):
    write_walkers(tmp_path / "walker", "video", people=1, cameras=1, clips=1, frames=8)
    clip = Clip(next(tmp_path.glob("walker/*/*/0*")))
    crops = type(colour.preparation)().prepare(clip)["frames"]
    files = []
    for index in range(300):
        size = 9 + index * 7 % 60, 20 + index * 11 % 90
        files.append(tmp_path / f"{index}.{'jpg' if index % 2 else 'png'}")
        Image.fromarray(crops[index % 8]).resize(size).save(files[-1])

    clips = [files[:9], files[9:10], files, files[20:37]]
    contents = [[file.read_bytes() for file in clip] for clip in clips]
    outputs = colour.call(request(*contents), "images")
    for index, clip in enumerate(clips):
        expected = colour.trained.embed(Clip(tmp_path, tuple(clip)))
        count = outputs["embedding_count"][index]
        assert count == len(expected.vectors)
        assert (outputs["embeddings"][index, :count] * expected.vectors).sum(axis=1).min() > 0.999
        np.testing.assert_allclose(
            outputs["attention"][index, :count], expected.attention, atol=0.01
        )
        assert not outputs["embeddings"][index, count:].any()


@given(st.integers(1, 9), st.integers(1, 9), st.integers(1, 40), st.integers(1, 2000))
def test_a_packed_clip_holds_the_windows_that_are_picked_locally(length, step, limit, count):
    windows = Windows(length=length, step=step, limit=limit)
    frames, places = (each.numpy() for each in encoded._pack(windows, tf.constant(count)))
    assert windows.count(len(frames)) == places[-1] + 1
    for start, place in zip(windows.starts(count), places * step, strict=True):
        assert frames[place : place + length].tolist() == [*range(count)][start : start + length]


def declaring(kind, side):
    """A small file whose header says `side` × `side`."""
    content = encode(kind)
    if kind == "PNG":
        return content[:16] + struct.pack(">II", side, side) + content[24:]
    at = content.index(b"\xff\xc0") + 5
    return content[:at] + struct.pack(">HH", side, side) + content[at + 4 :]


@pytest.mark.parametrize(
    ("images", "message"),
    [
        ([declaring("PNG", 2**32 - 1)], "an image has more than"),
        ([declaring("JPEG", 60_000)], "an image has more than"),
        ([declaring("PNG", 4000)] * 40, "the images of a clip have more than"),
        ([encode("GIF")], "not a JPEG or a PNG"),
        ([encode("PNG", mode="I;16")], "not a JPEG or a PNG"),
        ([encode("PNG"), b""], "not a JPEG or a PNG"),
        ([encode("PNG")[:50]], "PNG"),
        ([encode("JPEG")[:-20]], "JPEG"),
        ([encode("JPEG")[:20]], "JPEG"),
        ([b""] * 10_001, "at most 10000 images"),
    ],
    ids=range(10),
)
def test_bad_images_are_refused(colour, images, message):
    assert message in colour.refusal(request(images), "images")


def test_bad_counts_and_shapes_are_refused(colour):
    good = request([encode("PNG")])
    assert "greater than" in colour.refusal(good | {"count": np.int32([2])}, "images")
    assert "1 to 16" in colour.refusal(request(*[[encode("PNG")]] * 17), "images")
    assert "shape" in colour.refusal(good | {"images": good["images"][0]}, "images")


def test_the_export_passes_the_checks_of_any_other(colour):
    colour.check_graph()
    assert colour.warm_up() == ["serving_default", "describe", "images"]
