import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from PIL import Image

from data_pipelines.clips import as_clip
from data_pipelines.depth.preparation import DepthPreparation
from data_pipelines.errors import InputError
from data_pipelines.memory import MemoryClip
from data_pipelines.records import Track
from data_pipelines.synthetic.dataset import write_walkers
from data_pipelines.video.preparation import VideoPreparation
from keras_reid.embedding.clips import as_clips
from tests.keras_reid.matching.pixel_model import PixelModel, film

COLOUR = VideoPreparation()
DEPTH = DepthPreparation(windows={"length": 2, "step": 1})


@pytest.fixture
def files(tmp_path):
    return sorted(film(tmp_path / "clip", person=0).iterdir())


@pytest.fixture(scope="module")
def walk(tmp_path_factory):
    """A depth clip's file, its frames and its camera."""
    root = write_walkers(tmp_path_factory.mktemp("depth") / "w", "depth", 1, 1, 1, 2).parent
    file = next(root.rglob("*.npz"))
    return file, np.load(file)["depth"], json.loads(next(root.rglob("camera.json")).read_text())


def test_every_form_of_a_colour_clip_is_prepared_as_its_folder(files):
    frames = np.stack([Image.open(file) for file in files])
    expected = COLOUR.prepare(as_clip(files[0].parent))["frames"]
    forms = [frames, list(frames), iter(frames), files, np.array([*map(str, files)])]
    forms += [map(Image.open, files), frames[..., ::-1].copy()[..., ::-1]]
    for form in forms:
        np.testing.assert_array_equal(COLOUR.prepare(as_clip(form))["frames"], expected)
    np.testing.assert_array_equal(COLOUR.prepare(as_clip(frames[1]))["frames"], expected[1:2])
    np.testing.assert_array_equal(COLOUR.prepare(as_clip(files[::-1]))["frames"], expected[::-1])


def test_depth_in_memory_is_prepared_as_its_file(walk):
    file, frames, camera = walk
    expected = DEPTH.prepare(as_clip(file))["points"]
    for form in (frames, list(frames), frames[..., None]):
        np.testing.assert_array_equal(DEPTH.prepare(as_clip(form, camera))["points"], expected)
    assert DEPTH.frame_count(DEPTH.prepare(as_clip(frames[0], camera))) == 1


def test_depth_in_memory_never_borrows_a_camera_file(walk, monkeypatch):
    monkeypatch.chdir(walk[0].parent)
    with pytest.raises(InputError, match="needs its camera"):
        DEPTH.prepare(as_clip(walk[1]))


@pytest.mark.parametrize(
    ("preparation", "frames", "message"),
    [
        (COLOUR, np.ones((2, 8, 8), np.uint16), "depth recipe"),
        (COLOUR, np.ones((2, 8, 8, 3)), "uint8 RGB"),
        (COLOUR, np.ones((2, 3, 8, 8), np.uint8), r"shape \(3, 8, 8\)"),
        (COLOUR, np.ones((0, 8, 3), np.uint8), r"shape \(0, 8, 3\)"),
        (COLOUR, [], "no frames"),
        (COLOUR, [np.ones((8, 8, 3)), "a.png"], "A clip is a path"),
        (COLOUR, None, "A clip is a path"),
        (DEPTH, np.ones((2, 8, 8, 3), np.uint8), "colour picture"),
        (DEPTH, [np.ones((8, 8)), np.ones((8, 9))], r"shape \(8, 9\)"),
        (DEPTH, np.ones(8), r"shape \(8,\)"),
    ],
)
def test_other_arrays_are_refused(preparation, frames, message):
    with pytest.raises(InputError, match=message):
        preparation.prepare(as_clip(frames, "kinect-v2"))


def test_each_item_of_a_list_of_clips_is_a_clip(files):
    frames = np.zeros((3, 8, 8, 3), np.uint8)
    counts = [len(as_clips(each)) for each in (files, [files], frames, [*frames], [[*frames]])]
    assert counts == [3, 1, 1, 3, 1]
    assert len(set(as_clips([frames, frames + 1]))) == 2


def test_similarity_takes_clips_or_embeddings(files, tmp_path):
    model, stranger = PixelModel(), film(tmp_path / "other", person=1)
    pairs = model.embed(files).vectors @ model.embed(stranger).vectors.T
    expected = np.sort(pairs, axis=None)[-2:].mean()  # The best 30% of nine pairs.
    assert model.similarity(files, stranger) == pytest.approx(expected, abs=1e-6)
    assert model.similarity(model.embed(stranger), files) == pytest.approx(expected, abs=1e-6)


@given(st.lists(arrays.arrays(st.sampled_from(["u1", ">u2"]), arrays.array_shapes()), max_size=12))
def test_a_clip_survives_being_stored(frames):
    track = Track(4, (0,), ((1.5, 2, 3, 4),))
    clip = MemoryClip(frames=tuple(frames), sensor="kinect-v2", track=track)
    content = clip.to_bytes()
    again = MemoryClip.from_bytes(content, "gallery")
    assert (again.digest, again.sensor, again.track) == (clip.digest, "kinect-v2", track)
    assert all(map(np.array_equal, again.frames, frames, strict=True))
    assert MemoryClip(frames=(*frames, np.zeros(0))).digest != clip.digest
    with pytest.raises(InputError, match="gallery cannot be read"):
        MemoryClip.from_bytes(content[:-30], "gallery")
